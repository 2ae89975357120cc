"""The Python API, which needs no database and no home. `simulations` gives its public names."""
