"""Panels: folders of compiled personas, with all that is needed to use or resume them."""
