"""Personas as text: learned statements, a person's own rules, and their files."""
