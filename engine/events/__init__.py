"""dsh's JSON, in log formats 0 to 4, as a few typed and frozen values. No rule lives here."""
