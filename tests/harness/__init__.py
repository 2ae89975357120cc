"""Real processes, servers and browsers for tests."""
