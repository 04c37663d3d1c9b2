"""The window and the `dsh-guard` command. No policy lives here."""
