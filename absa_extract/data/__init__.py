"""Public corpora and labelled files, read into records."""
