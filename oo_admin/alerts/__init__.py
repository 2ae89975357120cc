"""Telling people what changed, by email and webhook. It knows nothing of what it reports."""
