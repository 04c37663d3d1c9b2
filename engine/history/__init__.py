"""Finished turns: storing them, and asking what other limits would have done."""
