"""Scores for predictions, one by one and as a population, with their baselines and intervals."""
