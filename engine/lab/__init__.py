"""Labelled turn endings, and comparing two prompts on them."""
