"""Served decisions, whole, in the formats of other tools. `importer.exported` reads them back."""
