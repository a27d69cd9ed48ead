"""What a request for personal data is about: kinds of data, and what options mean."""
