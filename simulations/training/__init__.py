"""Trained policies: a new user starts from what other users have taught."""
