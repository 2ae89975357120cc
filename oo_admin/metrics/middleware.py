"""Counting and timing the requests to /serve. No label holds anything that a caller chose."""

import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase
from prometheus_client import Counter, Histogram

ENDPOINTS = ("score", "reward", "stats")

REQUESTS = Counter("oo_serve_requests", "Requests to /serve.", ["endpoint", "status"], registry=None)
SECONDS = Histogram(
    "oo_serve_request_duration_seconds",
    "How long /serve took to answer.",
    ["endpoint"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30),
    registry=None,
)

Handler = Callable[[HttpRequest], HttpResponseBase]


def measure_serving(get_response: Handler) -> Handler:
    # Prometheus sees no increase in a series that begins at 1, and would miss the first error.
    for endpoint in ENDPOINTS:
        SECONDS.labels(endpoint)
        for status in (200, 401, 403, 409, 422, 500):
            REQUESTS.labels(endpoint, status)

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not request.path.startswith("/serve/"):
            return get_response(request)
        began = time.perf_counter()
        response = get_response(request)
        endpoint = _endpoint(request)
        SECONDS.labels(endpoint).observe(time.perf_counter() - began)
        REQUESTS.labels(endpoint, response.status_code).inc()
        return response

    return middleware


def _endpoint(request: HttpRequest) -> str:
    """The routes have names such as `score` and `score_active`."""
    route = request.resolver_match.url_name if request.resolver_match else None
    endpoint = (route or "").partition("_")[0]
    return endpoint if endpoint in ENDPOINTS else "other"
