"""Reading the settings that are URLs. No message repeats a URL, which may hold a password."""

import os
import re
import ssl
import warnings
from dataclasses import dataclass, field
from email.utils import parseaddr
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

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
    if not (text := os.environ.get("DATABASE_URL")):
        return None
    # libpq takes a list of hosts, which no parser of URLs does, so each is read as a URL of its own.
    listed = re.fullmatch(r"(\w+://(?:[^/?#]*@)?)([^/?#]*)(.*)", text)
    texts = [f"{listed[1]}{host}{listed[3]}" for host in listed[2].split(",")] if listed else [text]
    for one in texts:
        _parse_url("DATABASE_URL", one, ("postgresql", "postgres"), example, needs_host=len(texts) > 1)
    with warnings.catch_warnings(action="ignore"):
        servers: list[dict[str, Any]] = [environ.Env.db_url_config(one) for one in texts]
    database = servers[0]
    if len(servers) > 1:
        database["HOST"] = ",".join(unquote(server["HOST"]) for server in servers)
        database["PORT"] = ",".join(str(server["PORT"] or 5432) for server in servers)
    if not database.get("NAME"):
        raise BadSetting(f"DATABASE_URL names no database. Write it as {example}.")
    options = _CONNECTION_OPTIONS | database.get("OPTIONS", {})
    options["options"] = f"{_SESSION_OPTIONS} {options.get('options', '')}".strip()
    return {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True, **database, "OPTIONS": options}


def redis_url() -> str:
    url = _url("REDIS_URL", ("redis", "rediss"), "redis://HOST:6379/0")
    if url is None:
        return ""
    if url.scheme == "redis":
        return os.environ["REDIS_URL"]
    options = dict(parse_qsl(url.query))
    if authority := options.get("ssl_ca_certs"):
        try:
            ssl.create_default_context(cafile=authority)
        except OSError as error:
            cause = f"{authority}: {error.strerror}"
            raise BadSetting(f"ssl_ca_certs in REDIS_URL must name a PEM file. {cause}.") from error
    # Left to itself, Celery verifies nothing.
    demand = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if demand not in ("required", "optional", "none"):
        raise BadSetting("ssl_cert_reqs in REDIS_URL must be required, optional or none.")
    options = {"ssl_check_hostname": str(demand != "none"), **options, "ssl_cert_reqs": demand}
    return url._replace(query=urlencode(options)).geturl()


@dataclass(frozen=True)
class SignOn:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    groups_claim: str
    groups_of_role: dict[str, list[str]]


def sign_on() -> SignOn | None:
    if not any(value for name, value in os.environ.items() if name.startswith("OO_OIDC_")):
        return None
    issuer = _url("OO_OIDC_ISSUER", ("https", "http"), "https://HOST/PATH")
    client = [key("OO_OIDC_CLIENT_ID"), key("OO_OIDC_CLIENT_SECRET")]
    if issuer is None or not all(client):
        raise BadSetting("Single sign-on needs OO_OIDC_ISSUER, OO_OIDC_CLIENT_ID and OO_OIDC_CLIENT_SECRET.")
    if issuer.scheme == "http" and issuer.hostname not in ("localhost", "127.0.0.1", "::1"):
        raise BadSetting("OO_OIDC_ISSUER must start with https://, unless the provider is on this machine.")
    variables = {role: f"OO_OIDC_{role.upper()}_GROUPS" for role in ("viewer", "analyst", "maintainer")}
    groups = {role: names(variable) for role, variable in variables.items()}
    if not any(groups.values()):
        raise BadSetting(f"Single sign-on would let nobody in. Set one of {', '.join(variables.values())}.")
    scopes = (os.environ.get("OO_OIDC_SCOPES") or "profile email").replace(",", " ").split()
    return SignOn(
        issuer=issuer.geturl().removesuffix("/.well-known/openid-configuration"),
        client_id=client[0],
        client_secret=client[1],
        scopes=" ".join(dict.fromkeys(["openid", *scopes])),
        groups_claim=os.environ.get("OO_OIDC_GROUPS_CLAIM", "").strip() or "groups",
        groups_of_role=groups,
    )


def names(variable: str) -> list[str]:
    """Names with commas between them."""
    return [name for part in os.environ.get(variable, "").split(",") if (name := part.strip())]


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


def encryption_keys() -> tuple[str, list[str]]:
    """The key that encrypts secrets, or "" for the one in `OO_HOME`, and those that only decrypt."""
    names = ("OO_ENCRYPTION_KEY", "OO_OLD_ENCRYPTION_KEY", "OO_SECRET_KEY")
    given, old, signing = (os.environ.get(name, "").strip() for name in names)
    if 0 < len(given) < 32:
        raise BadSetting("OO_ENCRYPTION_KEY needs 32 characters or more, as from: openssl rand -hex 32")
    # Machines that share a database share no disk, but they do share the key that signs sessions.
    return given or (signing if os.environ.get("DATABASE_URL") else ""), [old, signing]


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


def _url(variable: str, schemes: tuple[str, ...], example: str) -> SplitResult | None:
    text = os.environ.get(variable)
    return _parse_url(variable, text, schemes, example) if text else None


def _parse_url(
    variable: str, text: str, schemes: tuple[str, ...], example: str, needs_host: bool = True
) -> SplitResult:
    try:
        url = urlsplit(text)
        usable = url.port != 0 and url.scheme in schemes and (url.hostname or not needs_host)
    except ValueError:
        usable = False
    if not usable:
        hint = ", with signs such as / and # in a password percent-encoded" if "@" in text else ""
        raise BadSetting(f"{variable} is not a URL of the form {example}{hint}.")
    return url
