"""Surveys, their readers and their splits."""
