"""Secrets at rest: the keys, the column that encrypts, and what is stored in such columns."""
