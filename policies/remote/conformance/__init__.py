"""Checking that a policy service follows the protocol, learns, and keeps its users apart."""
