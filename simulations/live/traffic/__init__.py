"""Playing a scenario's users against a running console, over HTTP."""
