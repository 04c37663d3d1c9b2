"""Look, language and small widgets that know nothing of the app's data."""
