"""One self-contained page about a panel."""
