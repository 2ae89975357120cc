"""Loops over many users, written in Python and run as machine code. See docs/architecture.md."""
