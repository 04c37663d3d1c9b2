"""The rules. Pure: no IO, clock or thread."""
