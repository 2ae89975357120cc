"""Gunicorn, serving the console on a socket that is already open."""

import gc
import shutil
import socket
from importlib import import_module
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.db import connections
from django.db.backends.signals import connection_created
from gunicorn.app.base import BaseApplication

from oo_admin.kernels.kernel import load_kernels
from oo_admin.metrics.folder import new_folder, open_files
from oo_admin.processes.lanes import STAFF_THREADS, LaneWorker
from oo_admin.processes.transfers import limit_transfers
from oo_admin.write_lock import leave_checkpoints_to_others


class WebServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket) -> None:
        self._descriptor = listener.detach()
        self._metrics_folder = new_folder()
        super().__init__()

    def load_config(self) -> None:
        config = {
            "bind": f"fd://{self._descriptor}",
            "worker_class": LaneWorker,
            "workers": settings.OO_WEB_PROCESSES,
            "threads": STAFF_THREADS,
            # Longer than clients and proxies keep an idle connection. Closing first would race with their
            # next request, and a client cannot tell whether a reward lost that way was counted.
            "keepalive": 75,
            "preload_app": True,
            "graceful_timeout": 3,
            "loglevel": "warning",
            "control_socket_disable": True,
            "post_fork": lambda _arbiter, _worker: open_files(self._metrics_folder),
            "on_exit": lambda _: shutil.rmtree(self._metrics_folder, ignore_errors=True),
        }
        for name, value in config.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        # The middleware lists the static files as it loads, so this waits until they are collected.
        from oo_admin.wsgi import application

        # Before the fork: a broken view stops the start, and no first request pays for imports or kernels.
        import_module(settings.ROOT_URLCONF)
        load_kernels()
        connections.close_all()
        connection_created.connect(leave_checkpoints_to_others)
        # A full collection holds the interpreter while it walks every object that the imports made.
        gc.freeze()
        return limit_transfers(application)
