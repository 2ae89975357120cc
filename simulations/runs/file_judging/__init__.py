"""Runs that wait for a file of responses: their waves, page and phases on the command line."""
