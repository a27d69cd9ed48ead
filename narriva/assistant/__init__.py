"""The permission gate: decides for one person, and learns from what they answer."""
