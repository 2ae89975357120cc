"""Judges other than the rule judge: a model, a command, or a file of responses."""
