"""A policy's page, which joins the registry to runs."""
