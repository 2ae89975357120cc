"""Asking language models: back ends, retries, the cache and the cap."""
