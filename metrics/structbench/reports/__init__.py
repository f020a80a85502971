"""Results as HTML pages and as Markdown."""
