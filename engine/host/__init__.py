"""The running engine, and the protocol that the bridge, window and commands speak to it."""
