"""`/metrics`, for Prometheus. An app lists its collectors in `settings.OO_METRICS`."""
