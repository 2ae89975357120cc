"""One attempt to send, in bounded time. A cause never holds a URL or a password."""

import base64
import os
import re
import smtplib
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from typing import TypeVar
from urllib.parse import unquote_to_bytes, urlsplit

import httpx
from django.conf import settings

from oo_admin.alerts.messages import as_email, as_json
from oo_admin.alerts.models import Alert, Channel
from oo_admin.encryption.keys import Unreadable, cannot_decrypt
from oo_admin.outbound import HostNotAllowed, outbound_client

T = TypeVar("T")

SECONDS = 10.0
NO_EMAIL = "Email is not set up. An operator can set OO_EMAIL_URL and OO_EMAIL_FROM."
_BAD_MESSAGE = (400, 413, 422)
_SMTP_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


class NotSent(Exception):
    """With the cause in words. `retry_after` is the answer's header of that name."""

    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Rejected(NotSent):
    """The receiver blames this message, so another to the same address may get through."""


def send(alert: Alert, channel: str, address: str) -> None:
    """Returns once the other side has accepted it. Raises `NotSent`."""
    if isinstance(address, Unreadable):
        raise NotSent(cannot_decrypt("Its URL"))
    if channel == Channel.EMAIL:
        _mail(alert, address)
    else:
        _call(alert, channel, address)


def send_test(channel: str, address: str, path: str) -> None:
    body = "Someone pressed “Send a test” in oO Admin. Alerts will arrive like this one."
    send(Alert(subject="Test alert", body=body, path=path), channel, address)


def _in_time(work: Callable[[], T]) -> T:
    """Raises `TimeoutError`. Neither looking a name up nor a reply that trickles heeds a socket's limit."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="alert", daemon=True).start()
    return outcome.result(SECONDS)


def _call(alert: Alert, channel: str, url: str) -> None:
    with outbound_client(SECONDS) as client:
        try:
            response = _in_time(
                lambda: client.get(url) if channel == Channel.PING else client.post(url, json=as_json(alert))
            )
        except HostNotAllowed as error:
            raise NotSent(str(error)) from None
        except (TimeoutError, httpx.TimeoutException):
            raise NotSent("It did not answer in time.") from None
        except httpx.ConnectError as error:
            raise NotSent(f"Could not connect: {_plain(error)}.") from None
        except httpx.HTTPError as error:
            # Its text may quote the answer, which may quote the URL.
            raise NotSent(f"Its answer could not be read ({type(error).__name__}).") from None
    word = response.text.strip()
    if not response.is_success:
        # Slack explains itself in one word, such as channel_is_archived.
        detail = f": {word}" if re.fullmatch(r"[a-z_]{1,50}", word) and word not in url else ""
        redirect = " Redirects are not followed." if response.is_redirect else ""
        failure = Rejected if response.status_code in _BAD_MESSAGE else NotSent
        cause = f"It answered with status {response.status_code}{detail}.{redirect}"
        raise failure(cause, response.headers.get("Retry-After", ""))
    # Healthchecks answers 200 to a ping that it ignores: "OK (not found)" or "OK (rate limited)".
    if ignored := re.fullmatch(r"OK \((not found|rate limited)\)", word):
        advice = " Check the URL." if ignored[1] == "not found" else ""
        raise NotSent(f"It answered “{word}”, so it ignored the call.{advice}")


def _mail(alert: Alert, address: str) -> None:
    if not settings.OO_EMAIL_URL:
        raise NotSent(NO_EMAIL)
    with closing(_MailSession(settings.OO_EMAIL_URL)) as session:
        try:
            _in_time(lambda: session.send(alert, address))
        except smtplib.SMTPAuthenticationError:
            raise NotSent("The mail server refused the user or password in OO_EMAIL_URL.") from None
        except smtplib.SMTPRecipientsRefused as error:
            raise NotSent(_refusal(*next(iter(error.recipients.values())))) from None
        except smtplib.SMTPResponseException as error:
            for_its_content = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
            failure = Rejected if for_its_content else NotSent
            raise failure(_refusal(error.smtp_code, error.smtp_error)) from None
        except UnicodeError:
            raise NotSent("The host in OO_EMAIL_URL is not a valid name.") from None
        except OSError as error:
            if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
                raise NotSent("The mail server did not answer in time.") from None
            raise NotSent(f"Could not use the mail server: {_plain(error)}.") from None


class _MailSession:
    """Closing it from another thread ends it, so that a message is not sent after it was given up."""

    def __init__(self, url: str) -> None:
        self._url, self._closed = urlsplit(url), False
        self._smtp: smtplib.SMTP | None = None

    def send(self, alert: Alert, address: str) -> None:
        url = self._url
        host, port = url.hostname or "", url.port or _SMTP_PORTS[url.scheme]
        if url.scheme == "smtps":
            self._smtp = smtplib.SMTP_SSL(host, port, timeout=SECONDS, context=ssl.create_default_context())
        else:
            self._smtp = smtplib.SMTP(host, port, timeout=SECONDS)
        with closing(self._smtp) as smtp:
            if url.scheme == "smtp+tls":
                smtp.starttls(context=ssl.create_default_context())
            if url.username:
                user, password = (os.fsencode(each or "") for each in (url.username, url.password))
                _log_in(smtp, unquote_to_bytes(user), unquote_to_bytes(password))
            if not self._closed:
                smtp.send_message(as_email(alert, address), to_addrs=[address])
                # The message is accepted, so no answer to this is awaited.
                with suppress(OSError):
                    smtp.putcmd("quit")

    def close(self) -> None:
        self._closed = True
        if self._smtp and (connection := self._smtp.sock):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _log_in(smtp: smtplib.SMTP, user: bytes, password: bytes) -> None:
    if (user + password).isascii():
        smtp.login(user.decode(), password.decode())
        return
    # smtplib sends only ASCII, though RFC 4616 says UTF-8.
    smtp.ehlo_or_helo_if_needed()
    offered = smtp.esmtp_features.get("auth", "").upper().split()
    if "PLAIN" in offered:
        mechanism, answers = "PLAIN", [b"\0".join([b"", user, password])]
    elif "LOGIN" in offered:
        mechanism, answers = "LOGIN", [user, password]
    else:
        raise NotSent("The mail server offers no login that takes a user or password outside ASCII.")
    code, reply = smtp.docmd("AUTH", mechanism)
    for answer in answers:
        if code == 334:
            code, reply = smtp.docmd(base64.b64encode(answer).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _refusal(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    return f"The mail server refused it: {code} {_plain(text)}."


def _plain(cause: object) -> str:
    text = re.sub(r"^\[Errno -?\d+\] ", "", str(cause)).replace("\x00", "")
    return " ".join(text.split())[:200].removesuffix(".")
