"""Runs: several policies in one world, from request to result."""
