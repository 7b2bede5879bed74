"""Runtimes for the `tag` and `classify` steps of the inference loop."""
