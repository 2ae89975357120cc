"""Calls to a service that someone is waiting on: one attempt, a short deadline, and kept connections."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache

from oo_admin.encryption.keys import cannot_decrypt
from policies.algorithms.catalog import RemoteSettings
from policies.remote import retries
from policies.remote.call_log import CallFault
from policies.remote.client import CallFailed, PolicyClient
from policies.remote.service import CredentialGone, CredentialUnreadable, Service

DEADLINE_SECONDS = 1.0
# After this many calls in a row without an answer, a process makes one at a time until one is answered.
SILENT_CALLS = 3


class ServiceFailed(Exception):
    """The message is short, and holds nothing that the service said, so a client may see it."""

    def __init__(self, message: str, *, turned_away: bool) -> None:
        super().__init__(message)
        # Whether it is certain that the service did not act, so that the call may be made again.
        self.turned_away = turned_away


class _Line:
    """One process's calls of one kind to one service."""

    def __init__(self, service: Service) -> None:
        seconds = min(service.settings.timeout_seconds, DEADLINE_SECONDS)
        hurried = service.settings.model_copy(update={"timeout_seconds": seconds})
        self._service = replace(service, settings=hurried)
        self._idle: deque[PolicyClient] = deque()
        self._lock = threading.Lock()
        self._under_way = self._silent = 0

    def take(self) -> PolicyClient:
        with self._lock:
            if self._silent >= SILENT_CALLS and self._under_way:
                raise ServiceFailed("Not sent, since the service has stopped answering.", turned_away=True)
            client = self._idle.pop() if self._idle else PolicyClient(self._service)
            self._under_way += 1
            return client

    def give_back(self, client: PolicyClient, answered: bool) -> None:
        with self._lock:
            self._under_way -= 1
            self._silent = 0 if answered else self._silent + 1
            self._idle.append(client)


@lru_cache(maxsize=32)
def _line(service: Service, action: str) -> _Line:
    return _Line(service)


@contextmanager
def relay(settings: RemoteSettings, action: str) -> Iterator[PolicyClient]:
    """A client for one call, whose failure becomes `ServiceFailed`. Never use it in a transaction.

    Each `action` is watched by itself, since a service can take rewards while its scores hang.
    """
    try:
        line = _line(Service.of(settings), action)
    except CredentialUnreadable:
        raise ServiceFailed(cannot_decrypt("The service's credential"), turned_away=True) from None
    except CredentialGone:
        raise ServiceFailed("The service's credential is no longer stored.", turned_away=True) from None
    client, answered = line.take(), True
    try:
        yield client
    except CallFailed as failure:
        kind, status = failure.kind, failure.exchange.status
        answered = kind not in (CallFault.TIMEOUT, CallFault.UNREACHABLE)
        turned_away = kind is CallFault.NOT_ALLOWED or retries.may_repeat(
            kind, status, client.retry_after, attempt=1, changes_state=True
        )
        message = f"{kind.label} (HTTP {status})." if status and status >= 300 else f"{kind.label}."
        raise ServiceFailed(message, turned_away=turned_away) from None
    finally:
        line.give_back(client, answered)
