"""The Python twin of each command: a signature, and a call into the package that does the work."""
