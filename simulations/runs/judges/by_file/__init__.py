"""Judging by file, without Django: waves, their requests, and reading the responses."""
