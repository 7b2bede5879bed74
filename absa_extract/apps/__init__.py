"""The command line and its file input and output."""
