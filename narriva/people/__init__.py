"""One person's persona at work: deciding for them, and learning from what they answer."""
