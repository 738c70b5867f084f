"""A summary of many logs, as text and as Markdown."""
