"""The Settings page: a card for each guard."""
