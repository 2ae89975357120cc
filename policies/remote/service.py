"""From a typed URL to a service that can be called, with its credentials kept apart."""

import base64
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any, Self
from urllib.parse import quote, quote_plus

import httpx

from oo_admin.encryption.keys import Unreadable, cannot_decrypt
from oo_admin.errors import InvalidInput
from oo_admin.outbound import HostNotAllowed, check_host
from policies.algorithms.catalog import RemoteSettings
from policies.remote.models import Credential

HIDDEN = "[hidden]"

_LONGEST_URL = 2000
_HOST = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-f.]*:[0-9a-f:.]+", re.ASCII)
_SUFFIX = re.compile(r"(/[\w-][\w.@-]{0,99}){0,5}", re.ASCII)
_TOKEN = re.compile(r"[!-~]{1,4096}")
# Some services take the key as the user name. A shorter name is only a name.
_SHORTEST_KEY = 12


class CredentialGone(Exception):
    pass


class CredentialUnreadable(CredentialGone):
    pass


@dataclass(frozen=True)
class Service:
    settings: RemoteSettings
    authorization: str = field(default="", repr=False)

    @classmethod
    def of(cls, settings: RemoteSettings) -> Self:
        """With its stored credential. Raises `CredentialGone`."""
        if settings.credential_id is None:
            return cls(settings)
        credential = Credential.objects.filter(pk=settings.credential_id, url=settings.url).first()
        if credential is None:
            raise CredentialGone(f"No credential is stored for {settings.url}. Give the URL with it again.")
        if isinstance(credential.authorization, Unreadable):
            raise CredentialUnreadable(cannot_decrypt(f"The credential for {settings.url}"))
        return cls(settings, credential.authorization)

    def following(self, earlier: RemoteSettings) -> Self:
        """With no credential of its own, it keeps that of the same origin. Raises `CredentialGone`."""
        if self.authorization or _origin(self.settings) != _origin(earlier):
            return self
        return type(self)(self.settings, self.of(earlier).authorization)

    def store(self) -> RemoteSettings:
        """Settings that refer to the credential, which is stored now. Raises `InvalidInput`."""
        if not self.authorization:
            return self.settings
        stored = Credential.objects.filter(url=self.settings.url)
        credential = next((each for each in stored if each.authorization == self.authorization), None)
        credential = credential or stored.create(url=self.settings.url, authorization=self.authorization)
        return self.settings.model_copy(update={"credential_id": str(credential.pk)})

    def scrub(self, text: str) -> str:
        """The text without the credentials, in any form in which a service is likely to echo them."""
        return self._secrets.sub(HIDDEN, text) if self.authorization else text

    @cached_property
    def _secrets(self) -> re.Pattern[str]:
        scheme, _, value = self.authorization.partition(" ")
        secrets = [value]
        if scheme == "Basic":
            user, _, password = base64.b64decode(value).decode().partition(":")
            secrets += [value.rstrip("="), password or user, user if len(user) >= _SHORTEST_KEY else ""]
        forms = set()
        for secret in filter(None, secrets):
            in_json = json.dumps(secret)[1:-1]
            forms |= {secret, escape(secret), quote(secret), quote(secret, safe=""), quote_plus(secret)}
            forms |= {in_json, in_json.replace("/", "\\/"), json.dumps(secret, ensure_ascii=False)[1:-1]}
            forms |= {repr(secret)[1:-1], repr(secret.encode())[2:-1]}
        return re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))


def read_service(url: str, token: str = "", suffix: str = "", **limits: Any) -> Service:
    """Check what was typed, and store nothing. `limits` are `concurrency` and `timeout_seconds`.

    Raises `InvalidInput`, by argument. No message repeats the URL, which may hold a password.
    """
    parsed, token = _parse(url.strip()), token.strip()
    if token and parsed.userinfo:
        raise InvalidInput({"token": "Give a token or a password in the URL, not both."})
    if token and not _TOKEN.fullmatch(token):
        raise InvalidInput(
            {"token": "A token is up to 4,096 ASCII letters, digits and signs, with no space."}
        )
    if suffix := suffix.strip().strip("/"):
        suffix = f"/{suffix}"
    if not _SUFFIX.fullmatch(suffix):
        raise InvalidInput({"suffix": "Write what follows /score in the path, such as /egreedy."})
    bare = str(parsed.copy_with(username=None, password=None)).rstrip("/")
    settings = RemoteSettings.checked(url=bare, suffix=suffix, **limits)
    if parsed.userinfo:
        pair = f"{parsed.username}:{parsed.password}"
        return Service(settings, f"Basic {base64.b64encode(pair.encode()).decode()}")
    return Service(settings, f"Bearer {token}" if token else "")


def _origin(settings: RemoteSettings) -> tuple[str, str, int | None]:
    url = httpx.URL(settings.url)
    return url.scheme, url.host, url.port


def _parse(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        usable = (
            url.scheme in ("http", "https")
            and _HOST.fullmatch(url.raw_host.decode())
            and (url.port is None or 0 < url.port < 2**16)
            and len(text) <= _LONGEST_URL
            # Such a sign in a password ends the host early, and would leave the password in the open.
            and not re.search(r"://.*[/?#].*@", text)
        )
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        hint = ", with signs such as / and # in a password percent-encoded" if "@" in text else ""
        raise InvalidInput({"url": f"This is not a URL of the form http://HOST:PORT/PATH{hint}."})
    if "?" in text or "#" in text:
        raise InvalidInput({"url": "Give the base URL, with no ? or # part: /score and /reward are added."})
    try:
        check_host(url.host)
    except HostNotAllowed as error:
        raise InvalidInput({"url": str(error)}) from None
    return url
