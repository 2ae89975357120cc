"""Live trials: a challenger served to a share of users, and what their rewards say about it."""
