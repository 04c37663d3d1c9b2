"""Talking with the user about a session: what they can ask of it, and what it asks of them."""
