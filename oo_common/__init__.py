"""What every app shares: the page frame, lists, charts and the base of commands."""
