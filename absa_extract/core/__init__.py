"""Records, words, tagging, the inference loop and scoring. Nothing here imports torch."""
