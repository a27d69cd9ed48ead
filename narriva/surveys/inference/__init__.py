"""The step that every format shares: works out what each column is."""
