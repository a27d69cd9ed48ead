"""Self-contained pages about a panel and about a pilot."""
