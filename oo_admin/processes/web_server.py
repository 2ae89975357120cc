"""Gunicorn, serving the console on a socket that is already open."""

import socket
from importlib import import_module

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from gunicorn.app.base import BaseApplication


class WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket) -> None:
        self._descriptor = listener.detach()
        super().__init__()

    def load_config(self) -> None:
        config = {
            "bind": f"fd://{self._descriptor}",
            "worker_class": "gthread",
            "workers": 2,
            "threads": 8,
            # Longer than clients and proxies keep an idle connection. Closing first would race with their
            # next request, and a client cannot tell whether a reward lost that way was counted.
            "keepalive": 75,
            "preload_app": True,
            "graceful_timeout": 3,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in config.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIHandler:
        # The middleware lists the static files as it loads, so this waits until they are collected.
        from oo_admin.wsgi import application

        # Before the fork: a broken view stops the start, and no first request pays for the imports.
        import_module(settings.ROOT_URLCONF)
        connections.close_all()
        return application
