"""Stories as text, Markdown, pages and figures."""
