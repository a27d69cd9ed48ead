"""The one way to evaluate: run some arms on held-out answers, and score them side by side."""
