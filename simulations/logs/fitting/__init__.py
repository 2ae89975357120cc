"""Fitting a scenario to a log of tips, and checking it on held-out users. See docs/fitting.md."""
