"""What the window knows, and its lines to the engine and the files. No widgets."""
