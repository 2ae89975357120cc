"""Policies that live in a service of their own, behind HTTP."""
