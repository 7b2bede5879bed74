"""Records, words, tagging and the inference loop. Nothing here imports torch."""
