"""A real policy service on loopback. It learns each user's best priority, and can be told to misbehave.

    with PolicyService(failing_share=0.1) as service:
        ... service.url ...

Its options are attributes, and may be changed while it runs.
"""

import base64
import json
import socket
import threading
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Call:
    action: str  # score, reward or stats
    path: str
    user_id: str
    body: dict
    headers: dict
    attempt: int  # 1 the first time that this very request comes


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: object = None  # bytes go as they are, anything else as JSON
    headers: dict = field(default_factory=dict)
    seconds_per_byte: float = 0


HANG, DROP = Reply(status=-1), Reply(status=-2)


@dataclass
class PolicyService:
    latency: float = 0
    failing_share: float = 0  # of decisions, which then fail on every retry
    unknown_tip: bool = False
    refuses_rewards: bool = False
    shared_state: bool = False
    learns: bool = True
    picks_worst: bool = False
    token: str = ""  # wanted as a bearer or as a password
    # Sees each call first. A reply takes the place of the service's own; None lets the call through.
    intercept: Callable[[Call], Reply | None] | None = None

    def __enter__(self):
        self.calls = []
        self.rewards = defaultdict(list)  # by user: the (priority, reward) pairs that were applied
        self.most_at_once = self.connections = self.overlaps = 0
        self.open_sockets = set()
        self._busy, self._attempts = Counter(), Counter()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stop()

    def use_tls(self, context):
        accept = self._server.get_request

        def accept_with_tls():
            connection, address = accept()
            return context.wrap_socket(connection, server_side=True), address

        self._server.get_request, self.url = accept_with_tls, self.url.replace("http:", "https:")

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self.open_sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def answer(self, path, raw, headers):
        body = json.loads(raw or b"{}")
        parts = path.split("/")
        action = next((part for part in parts if part in ("score", "reward", "stats")), "")
        user_id = body.get("user_id", parts[-1])
        with self._lock:
            self._attempts[path, raw] += 1
            call = Call(action, path, user_id, body, headers, self._attempts[path, raw])
            self.calls.append(call)
            self.overlaps += self._busy[user_id]
            self._busy += {user_id: 1}
            self.most_at_once = max(self.most_at_once, self._busy.total())
        try:
            time.sleep(self.latency)
            reply = (self.intercept and self.intercept(call)) or self.serve(call)
            if reply is HANG:
                self._stopped.wait()
            return reply
        finally:
            with self._lock:
                self._busy[user_id] -= 1

    def serve(self, call):
        if self.token and _secret(call.headers.get("Authorization", "")) != self.token:
            return Reply(401, {"detail": "Who are you?"})
        history = self.rewards["everyone" if self.shared_state else call.user_id]
        if call.action == "score":
            return self._score(call.body["candidates"], history)
        if call.action == "reward":
            if self.refuses_rewards:
                return Reply(422, {"detail": "No rewards today."})
            history.append((call.body["features"]["priority"], call.body["reward"]))
            return Reply(body={"ok": True})
        if call.action == "stats":
            total = sum(reward for _, reward in history)
            stats = {"pulls": len(history), "cumulative_reward": total, "last_updated": None, "theta": []}
            return Reply(body={**stats, "estimated_mean": total / max(len(history), 1)})
        return Reply(404, {"detail": "No such path."})

    def _score(self, candidates, history):
        if self.failing_share and zlib.crc32(json.dumps(candidates).encode()) < self.failing_share * 2**32:
            return Reply(500, {"detail": "The model fell over."})

        def value(priority):
            seen = [reward for each, reward in history if each == priority and self.learns]
            return (1 + sum(seen)) / (1 + len(seen))

        values = {priority: value(priority) for priority in range(1, 5)}
        pick = (min if self.picks_worst else max)(candidates, key=lambda c: values[c["features"]["priority"]])
        tip_id = "no-such-tip" if self.unknown_tip else pick["id"]
        return Reply(body={"tip_id": tip_id, "score": values[pick["features"]["priority"]], "policy": "test"})


def _secret(authorization):
    scheme, _, value = authorization.partition(" ")
    return base64.b64decode(value).decode().partition(":")[2] if scheme == "Basic" else value


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        service = self.server.service
        service.connections += 1
        service.open_sockets.add(self.connection)
        with suppress(OSError):
            super().handle()
        service.open_sockets.discard(self.connection)

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.service.answer(self.path, raw, dict(self.headers))
        if reply in (HANG, DROP):
            self.close_connection = True
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(body), **reply.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        whole = f"HTTP/1.1 {reply.status} Reply\r\n{head}\r\n".encode() + body
        if not reply.seconds_per_byte:
            self.wfile.write(whole)
            return
        for byte in whole:
            self.wfile.write(bytes([byte]))
            time.sleep(reply.seconds_per_byte)

    do_GET = do_CONNECT = do_POST

    def log_message(self, *args):
        pass
