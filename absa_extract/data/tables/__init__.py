"""Rows from the files that people keep reviews and labels in."""
