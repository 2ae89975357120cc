"""Score, reward and stats over HTTP, with users' states and histories, and a log of decisions."""
