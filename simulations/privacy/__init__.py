"""Removing what is stored about real users: after a retention period, or for one user on request."""
