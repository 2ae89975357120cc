"""Policies as array code. Every array spans many users, on its last axis."""
