"""What we do with policies."""
