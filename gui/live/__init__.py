"""The Live page: a meter for each turn."""
