"""Every HTTP call to an address that someone typed goes through `outbound_client` or a `Line`."""

import ipaddress
import socket
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, lru_cache
from http.cookiejar import CookieJar
from typing import Any

import httpcore
import httpx
from django.conf import settings

from oo_admin.proxies import proxy_for

MAX_RESPONSE_BYTES = 1_000_000
# Closing a client cannot interrupt a connection that is being made, so that has a short limit of its own.
_CONNECT_SECONDS = 2.0
# Servers hang up on idle connections, some after two seconds. A request that crosses that is lost.
_IDLE_SECONDS = 1.0
# A compressed answer could be small on the wire and any size in memory.
_HEADERS = {"User-Agent": "oo-admin", "Accept-Encoding": "identity"}
_ERRORS: dict[type[Exception], type[httpx.TransportError]] = {
    httpcore.ConnectTimeout: httpx.ConnectTimeout,
    httpcore.ConnectError: httpx.ConnectError,
    # The proxy refused a tunnel, so the request was not sent.
    httpcore.ProxyError: httpx.ConnectError,
    httpcore.TimeoutException: httpx.TimeoutException,
    httpcore.NetworkError: httpx.NetworkError,
    httpcore.ProtocolError: httpx.ProtocolError,
    httpcore.UnsupportedProtocol: httpx.UnsupportedProtocol,
}

_deadline: ContextVar[float] = ContextVar("deadline")


class HostNotAllowed(httpx.TransportError):
    pass


class ResponseTooLarge(httpx.TransportError):
    pass


def check_host(host: str) -> None:
    """Raises `HostNotAllowed`. A name is matched as written: it is not resolved."""
    if not _is_listed(host.lower().removesuffix("."), tuple(settings.OO_ALLOWED_OUTBOUND_HOSTS)):
        raise HostNotAllowed(
            f"The console may not call {host}. An operator can add it to OO_ALLOWED_OUTBOUND_HOSTS."
        )


def outbound_client(
    seconds: float,
    headers: Mapping[str, str] | None = None,
    transport: httpx.BaseTransport | None = None,
    any_host: bool = False,
) -> httpx.Client:
    """A client that calls only allowed hosts, and gives each request `seconds` from start to last byte.

    The host that must be allowed is the URL's, with or without a proxy on the way. It follows no redirect
    and keeps no cookie. Closing it from another thread ends the request that it is waiting on.
    `any_host` is for an operator's own URL.
    """
    return httpx.Client(
        transport=_Guard(transport or _Transport(), seconds, any_host),
        headers={**_HEADERS, **(headers or {})},
        cookies=_NoCookies(),
        timeout=httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
        follow_redirects=False,
        trust_env=False,
    )


@dataclass(frozen=True)
class Response:
    status: int
    raw_headers: list[tuple[bytes, bytes]]
    content: bytes

    def header(self, name: str) -> str:
        return httpx.Headers(self.raw_headers).get(name) or ""


class Line:
    """Calls to one host from one thread, over one connection that stays open.

    It has the rules and the errors of `outbound_client`, and takes half the processor time for a call.
    """

    def __init__(self, url: httpx.URL, seconds: float, headers: Mapping[str, str]) -> None:
        self._url, self._host, self._seconds = url, url.host, seconds
        self._origin = url.raw_scheme, url.raw_host, url.port
        self._headers = httpx.Headers({"Host": url.netloc.decode(), **_HEADERS, **headers}).raw
        self._limits = {"timeout": {"connect": min(seconds, _CONNECT_SECONDS)}}
        self._backend = _Backend()
        self._connection: httpcore.ConnectionInterface | None = None

    def send(self, method: str, target: bytes, headers: Mapping[str, str], content: bytes) -> Response:
        """`target` is the path and the query, already quoted."""
        check_host(self._host)
        _deadline.set(time.monotonic() + self._seconds)
        scheme, host, port = self._origin
        request = httpcore.Request(
            method,
            httpcore.URL(scheme=scheme, host=host, port=port, target=target),
            headers=[*self._headers, *headers.items()],
            content=content,
            extensions=self._limits,
        )
        if content:
            request.headers.append((b"Content-Length", b"%d" % len(content)))
        with _as_httpx_errors():
            connection = self._connection_to(request.url)
            try:
                return _read(connection.handle_request(request))
            except BaseException:
                self._connection = None
                connection.close()
                raise

    def _connection_to(self, url: httpcore.URL) -> httpcore.ConnectionInterface:
        if kept := self._connection:
            if kept.is_idle() and not kept.has_expired():
                return kept
            kept.close()
        self._connection = _pool(self._url, self._backend).create_connection(url.origin)
        return self._connection

    def close(self) -> None:
        """Another thread may call this, to end a call that is under way."""
        self._backend.closed = True
        if connection := self._connection:
            connection.close()


@lru_cache(maxsize=256)
def _is_listed(host: str, entries: tuple[str, ...]) -> bool:
    return any(_matches(host, entry.strip().lower()) for entry in entries)


def _matches(host: str, entry: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.endswith(entry[1:]) if entry.startswith("*.") else bool(host) and host == entry
    try:
        return address in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        return False


class _NoCookies(CookieJar):
    def extract_cookies(self, response: Any, request: Any) -> None:
        pass


class _Guard(httpx.BaseTransport):
    def __init__(self, inner: httpx.BaseTransport, seconds: float, any_host: bool) -> None:
        self._inner, self._seconds, self._any_host = inner, seconds, any_host

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if not self._any_host:
            check_host(request.url.host)
        _deadline.set(time.monotonic() + self._seconds)
        response = self._inner.handle_request(request)
        response.headers.pop("Content-Encoding", None)
        response.read()
        _check_size(len(response.content))
        return response

    def close(self) -> None:
        self._inner.close()


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_RESPONSE_BYTES:
        raise ResponseTooLarge(f"The answer is longer than {MAX_RESPONSE_BYTES:,} bytes.")


class _Transport(httpx.BaseTransport):
    """httpx's own limits each read, so a server that sends a byte at a time could hold it for ever."""

    def __init__(self) -> None:
        self._backend = _Backend()
        self._pools: dict[tuple[str, bytes], httpcore.ConnectionPool] = {}

    def _pool_for(self, url: httpx.URL) -> httpcore.ConnectionPool:
        origin = url.scheme, url.netloc
        if origin in self._pools:
            return self._pools[origin]
        return self._pools.setdefault(origin, _pool(url, self._backend))

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        sent = httpcore.Request(
            request.method,
            httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path),
            headers=request.headers.raw,
            content=request.read(),
            extensions=request.extensions,
        )
        with _as_httpx_errors():
            answer = _read(self._pool_for(url).handle_request(sent))
        body = httpx.ByteStream(answer.content)
        return httpx.Response(answer.status, headers=answer.raw_headers, stream=body)

    def close(self) -> None:
        self._backend.closed = True
        for pool in list(self._pools.values()):
            pool.close()


def _read(response: httpcore.Response) -> Response:
    body = bytearray()
    try:
        for piece in response.iter_stream():
            body += piece
            _check_size(len(body))
    finally:
        response.close()
    return Response(response.status, response.headers, bytes(body))


@contextmanager
def _as_httpx_errors() -> Iterator[None]:
    try:
        yield
    except tuple(_ERRORS) as error:
        ours = next(ours for theirs, ours in _ERRORS.items() if isinstance(error, theirs))
        source = "the proxy answered " if isinstance(error, httpcore.ProxyError) else ""
        raise ours(f"{source}{error}") from error


def _pool(url: httpx.URL, backend: "_Backend") -> httpcore.ConnectionPool:
    return httpcore.ConnectionPool(
        ssl_context=_trusted_authorities(),
        proxy=_proxy(url),
        keepalive_expiry=_IDLE_SECONDS,
        network_backend=backend,
    )


def _proxy(url: httpx.URL) -> httpcore.Proxy | None:
    if (address := proxy_for(url)) is None:
        return None
    proxy = httpx.Proxy(address)
    authorities = _trusted_authorities() if proxy.url.scheme == "https" else None
    return httpcore.Proxy(str(proxy.url), auth=proxy.raw_auth, ssl_context=authorities)


@cache
def _trusted_authorities() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class _Backend(httpcore.SyncBackend):
    # Closing the pool misses a connection that is still being made, so streams look here too.
    closed = False

    def connect_tcp(self, *args: Any, **options: Any) -> httpcore.NetworkStream:
        return _Stream(super().connect_tcp(*args, **options), self)


class _Stream(httpcore.NetworkStream):
    def __init__(self, inner: httpcore.NetworkStream, backend: _Backend) -> None:
        self._inner, self._backend = inner, backend
        self._unsent = b""

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._backend.closed:
            raise httpcore.ReadError("the client was closed")
        if unsent := self._unsent:
            self._unsent = b""
            # A server may answer, and hang up, before it has read everything.
            with suppress(httpcore.WriteError):
                self._inner.write(unsent, _seconds_left())
        return self._inner.read(max_bytes, _seconds_left())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        # A request goes out whole once its answer is wanted: each system call hands Python to another thread.
        self._unsent += buffer

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _Stream(self._inner.start_tls(ssl_context, server_hostname, timeout), self._backend)

    def close(self) -> None:
        # Closing alone would not wake a thread that is reading.
        with suppress(OSError):
            self._inner.get_extra_info("socket").shutdown(socket.SHUT_RDWR)
        self._inner.close()

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)


def _seconds_left() -> float:
    left = _deadline.get() - time.monotonic()
    if left <= 0:
        raise httpcore.ReadTimeout("timed out")
    return left
