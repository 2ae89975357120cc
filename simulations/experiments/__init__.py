"""Adaptive experiments: which policy suits whom, found out round by round."""
