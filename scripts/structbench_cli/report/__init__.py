"""The HTML report and the Markdown table."""
