"""Watching what is served: sums by day and policy, an alert when rewards stop, and practice traffic."""
