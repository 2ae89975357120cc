"""Fitting a scenario to a log of tips, and checking it on held-out users. See docs/logs.md."""
