"""Our footing in a dsh home: mounting the bridge, checking the set-up, reading logs."""
