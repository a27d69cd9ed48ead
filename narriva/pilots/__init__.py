"""Piloting a questionnaire on a panel, and correcting the result with a few real answers."""
