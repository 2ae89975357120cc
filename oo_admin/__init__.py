"""The platform: what any console needs. It knows nothing of policies or runs."""
