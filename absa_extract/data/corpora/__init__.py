"""The public corpora: their pinned files, their readers, and their `datasets` builder."""
