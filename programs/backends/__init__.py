"""What writes personas and predicts from them: the embedded engine, a language model, or a blend of the two."""
