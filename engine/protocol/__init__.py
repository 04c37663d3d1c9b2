"""How the bridge, the window and the commands talk to the engine. The server is in `host`."""
