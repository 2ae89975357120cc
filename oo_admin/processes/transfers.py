"""A limit on downloads and uploads, which last as long as the client likes, so that pages keep threads."""

import json
from collections.abc import Iterable
from threading import BoundedSemaphore
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from oo_admin.processes.lanes import STAFF_THREADS

TRANSFERS = STAFF_THREADS - 2
LARGE_BODY = 2**20
BUSY = "Too many downloads and uploads are under way. Try again in a minute."


def limit_transfers(application: WSGIHandler) -> WSGIApplication:
    places = BoundedSemaphore(TRANSFERS)

    def upload(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not places.acquire(blocking=False):
            return _busy(environ, start_response)
        try:
            return application(environ, start_response)
        finally:
            places.release()

    def limited(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["PATH_INFO"].startswith(("/serve/", settings.STATIC_URL)):
            return application(environ, start_response)
        if int(environ.get("CONTENT_LENGTH") or 0) > LARGE_BODY:
            return upload(environ, start_response)
        # Only the response tells whether it is a download, so its status is held back until then.
        head: list[Any] = []
        response: Any = application(environ, lambda *parts: head.extend(parts))  # type: ignore[arg-type]
        if getattr(response, "streaming", False):
            if not places.acquire(blocking=False):
                response.close()
                return _busy(environ, start_response)
            response._resource_closers.append(places.release)
        try:
            start_response(*head)
        except BaseException:
            response.close()
            raise
        return response  # type: ignore[no-any-return]

    return limited


def _busy(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    if environ["PATH_INFO"].startswith("/api/"):
        content_type, body = "application/json", json.dumps({"detail": BUSY, "fields": {}})
    else:
        content_type, body = "text/plain", BUSY
    headers = {"Content-Type": content_type, "Content-Length": str(len(body)), "Retry-After": "60"}
    start_response("503 Service Unavailable", list(headers.items()))
    return [body.encode()]
