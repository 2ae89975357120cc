"""The composition root: settings, URLs, processes, accounts and health."""
