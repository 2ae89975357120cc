"""A real mail server and a real webhook receiver on loopback."""

import socket
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.harness.policy_service import PolicyService, Reply

SECRET = "T000/B000/s3cr3t"


class MailServer:
    """It can be stopped and started again on the same port. `options` are those of aiosmtpd's server."""

    def __init__(self, **options):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.messages, self.envelopes = [], []
        self.reply = "250 OK"
        self._options, self._controller = options, None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self):
        self._controller = Controller(self, "127.0.0.1", self.port, ready_timeout=30, **self._options)
        self._controller.start()

    def stop(self):
        if self._controller:
            self._controller.stop()
            self._controller = None

    async def handle_DATA(self, server, session, envelope):
        if self.reply.startswith("250"):
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
            self.envelopes.append(envelope.rcpt_tos)
        return self.reply


class Webhook(PolicyService):
    """Gives `reply` to everything. `accepted` has the bodies to which it said 200."""

    def __enter__(self):
        self.reply, self.accepted = Reply(body=b"ok"), []
        super().__enter__()
        self.url += f"/services/{SECRET}"
        return self

    def serve(self, call):
        if self.reply.status == 200:
            self.accepted.append(call.body)
        return self.reply
