"""Seeing where things stand: the home page and a policy's page, which draw on every other package."""
