"""The rules, and all state of a guarded session. No IO, clock, timer or socket: see `family`."""
