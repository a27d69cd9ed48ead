"""Finds the ratings and factors of a vignette study, whichever way its file lays them out."""
