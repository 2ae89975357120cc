"""The HTTP API's root, and what all its routes share."""
