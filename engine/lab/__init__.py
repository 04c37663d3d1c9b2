"""Labelled turn endings, and comparing two judge prompts on them."""
