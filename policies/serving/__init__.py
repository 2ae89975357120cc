"""Local policies over HTTP: score, reward and stats, with each user's state and a log of decisions."""
