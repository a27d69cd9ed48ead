"""The embedded engine: a statistical model that writes personas and predicts from their text."""
