"""Sweeps the settings of the loop on calibration answers, and advises on them."""
