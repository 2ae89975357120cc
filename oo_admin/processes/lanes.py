"""A Gunicorn worker in which serving and staff each have their own threads, and their own queue for them."""

import re
import select
import selectors
import socket
import struct
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from gunicorn.workers.gthread import TConn, ThreadWorker

SERVING_THREADS = 8
STAFF_THREADS = 8
# A client that neither sends nor takes a byte for this long, in the middle of a request, is cut off.
STALL_SECONDS = 60
# A score gives up the interpreter at every query, and by default waits 5 ms for a busy page to give it back.
# Among scores alone, such short turns would only cost time.
_SWITCH_SECONDS_BESIDE_STAFF = 0.0001

_SERVING = re.compile(rb"[A-Z]+ (?:https?://[^/ ]+)?/(?:serve/|(?:healthz|metrics)[ ?])")
_PEEKED_BYTES = 512
_PEEK = socket.MSG_PEEK | socket.MSG_DONTWAIT
_LINGER_MS = 2


class LaneWorker(ThreadWorker):  # type: ignore[misc]
    """Gunicorn's own pool of threads is the staff's."""

    def init_process(self) -> None:
        self._usual_switch_seconds = sys.getswitchinterval()
        # The connections that have a thread, or wait for one.
        self._of_serving: set[TConn] = set()
        self._of_staff: set[TConn] = set()
        self._serving_pool = ThreadPoolExecutor(SERVING_THREADS)
        super().init_process()

    def enqueue_req(self, conn: TConn) -> None:
        """Runs in the worker's main loop, and so must never wait."""
        start = conn.parser.unreader.buf.getvalue() if conn.parser else b""
        try:
            start += conn.sock.recv(_PEEKED_BYTES, _PEEK)
        except BlockingIOError:
            if not start:
                self._await_request(conn)
                return
        except OSError:
            pass  # The thread will meet the same error, and close the connection.
        if not start or _SERVING.match(start):
            pool = self._serving_pool
            self._of_serving.add(conn)
        else:
            pool = self.tpool
            self._of_staff.add(conn)
            sys.setswitchinterval(_SWITCH_SECONDS_BESIDE_STAFF)
        handled = pool.submit(self.handle, conn)
        handled.add_done_callback(partial(self.method_queue.defer, self.finish_request, conn))

    def _await_request(self, conn: TConn) -> None:
        conn.set_timeout()
        self.pending_conns.append(conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, partial(self.on_pending_socket_readable, conn))

    def handle(self, conn: TConn) -> Any:
        if not conn.initialized:
            # Unlike Python's timeout, these count from the last byte, so a slow line is no stall.
            for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
                conn.sock.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", STALL_SECONDS, 0))
        while (stays_open := super().handle(conn)) is True and self._follows_at_once(conn):
            pass
        if not stays_open:
            # This waits for the client. Gunicorn would do it in the main loop, where everyone waits along.
            with suppress(OSError):
                conn.close(graceful=True)
        return stays_open

    def _follows_at_once(self, conn: TConn) -> bool:
        """Whether a busy client's next score is here, which spares it the way through the main loop."""
        others_wait = len(self._of_serving) > SERVING_THREADS
        if (
            others_wait
            or conn not in self._of_serving
            or not self.alive
            or conn.parser.unreader.buf.getvalue()
        ):
            return False
        poll = select.poll()
        poll.register(conn.sock, select.POLLIN)
        with suppress(OSError):
            return bool(poll.poll(_LINGER_MS) and _SERVING.match(conn.sock.recv(_PEEKED_BYTES, _PEEK)))
        return False

    def handle_request(self, req: Any, conn: TConn) -> bool:
        try:
            return bool(super().handle_request(req, conn))
        except BlockingIOError:
            self.log.warning("Cut off a client that stalled for %d seconds.", STALL_SECONDS)
            return False

    def finish_request(self, conn: TConn, fs: Future[Any]) -> None:
        self._of_serving.discard(conn)
        self._of_staff.discard(conn)
        if not self._of_staff:
            sys.setswitchinterval(self._usual_switch_seconds)
        if conn.sock.fileno() == -1:
            self.nr_conns -= 1
        else:
            super().finish_request(conn, fs)
