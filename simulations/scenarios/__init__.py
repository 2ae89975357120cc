"""The scenarios that runs can use."""
