"""Reading the settings that are URLs. No message repeats a URL, which may hold a password."""

import os
import warnings
from email.utils import parseaddr
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ


class BadSetting(Exception):
    """Not `ImproperlyConfigured`, which Django would swallow and then report as an unknown command."""


_CONNECTION_OPTIONS = {
    "connect_timeout": 5,
    # A server that vanishes without closing its connections is noticed in 20 seconds, not two hours.
    "keepalives_idle": 5,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}
# A process that freezes inside a transaction would hold its job's row, and so stall every worker.
_SESSION_OPTIONS = "-c idle_in_transaction_session_timeout=10s"


def postgres_database() -> dict[str, Any] | None:
    example = "postgresql://USER:PASSWORD@HOST:5432/NAME"
    url = _url("DATABASE_URL", ("postgresql", "postgres"), example, needs_host=False)
    if url is None:
        return None
    with warnings.catch_warnings(action="ignore"):
        database: dict[str, Any] = environ.Env.db_url_config(os.environ["DATABASE_URL"])
    if not database.get("NAME"):
        raise BadSetting(f"DATABASE_URL names no database. Write it as {example}.")
    options = _CONNECTION_OPTIONS | database.get("OPTIONS", {})
    options["options"] = f"{_SESSION_OPTIONS} {options.get('options', '')}".strip()
    return {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True, **database, "OPTIONS": options}


def redis_url() -> str:
    return os.environ["REDIS_URL"] if _url("REDIS_URL", ("redis", "rediss"), "redis://HOST:6379/0") else ""


def public_url() -> SplitResult | None:
    """Where people reach the console, as a browser writes it in `Origin`."""
    url = _url("OO_PUBLIC_URL", ("https", "http"), "https://HOST")
    if url is None:
        return None
    if url.path.strip("/") or url.query or url.fragment or "@" in url.netloc:
        raise BadSetting("OO_PUBLIC_URL takes only a scheme, a host and a port. Write it as https://HOST.")
    default_port = ":443" if url.scheme == "https" else ":80"
    return url._replace(netloc=url.netloc.lower().removesuffix(default_port), path="")


def email() -> tuple[str, str]:
    """The mail server's URL and the sender, or neither."""
    url = _url("OO_EMAIL_URL", ("smtp", "smtp+tls", "smtps"), "smtp+tls://USER:PASSWORD@HOST:587")
    if url is None:
        return "", ""
    sender = os.environ.get("OO_EMAIL_FROM", "")
    address = parseaddr(sender)[1]
    if not (sender.isprintable() and address.isascii() and all(address.partition("@"))):
        raise BadSetting(
            "With OO_EMAIL_URL, set OO_EMAIL_FROM to the sender's address, such as oo@example.com."
        )
    return url.geturl(), sender


def model_url(variable: str) -> str:
    """Without a closing slash. Jobs store it, so it may hold no secret."""
    url = _url(variable, ("https", "http"), "https://HOST/PATH")
    if url is None:
        return ""
    if url.query or url.fragment or "@" in url.netloc:
        raise BadSetting(f"{variable} takes no password or query. The key has a setting of its own.")
    return url.geturl().rstrip("/").removesuffix("/chat/completions")


def key(variable: str) -> str:
    text = os.environ.get(variable, "").strip()
    if not (text.isascii() and text.isprintable()):
        raise BadSetting(f"{variable} holds a character that no key has. Copy it again.")
    return text


def seconds(variable: str, default: int) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise BadSetting(f"{variable} must be a whole number of seconds above 0, not {text!r}.")
    return int(text)


def whole_number(variable: str, default: int, most: int, least: int = 0) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or not least <= int(text) <= most:
        raise BadSetting(f"{variable} must be a whole number from {least} to {most:,}, not {text!r}.")
    return int(text)


def _url(
    variable: str, schemes: tuple[str, ...], example: str, needs_host: bool = True
) -> SplitResult | None:
    if not (text := os.environ.get(variable)):
        return None
    try:
        url = urlsplit(text)
        usable = url.port != 0 and url.scheme in schemes and (url.hostname or not needs_host)
    except ValueError:
        usable = False
    if not usable:
        hint = ", with signs such as / and # in a password percent-encoded" if "@" in text else ""
        raise BadSetting(f"{variable} is not a URL of the form {example}{hint}.")
    return url
