"""Benchmarks. Each is a script; docs/benchmarks.md has the commands and the figures."""
