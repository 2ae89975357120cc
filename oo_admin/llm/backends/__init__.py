"""One call to a model, in each protocol. Retrying, caching and counting are left to `Asker`."""
