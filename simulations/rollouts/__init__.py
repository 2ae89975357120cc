"""Rollouts: a model or a script as the policy."""
