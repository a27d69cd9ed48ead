"""The paper's studies. Each takes a `Lab` and returns a `Finding`."""
