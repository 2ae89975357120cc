"""Statistics on stored sums. The user is always the unit."""
