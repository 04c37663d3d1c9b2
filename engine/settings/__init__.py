"""What the settings are, and how the files that hold them are read and written."""
