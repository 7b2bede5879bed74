"""From extracted tuples to summaries, the report and highlighted text."""
