"""The provider. mozilla-django-oidc does the protocol; this adds discovery and checks of claims."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast
from urllib.parse import quote_plus

import httpx
import jwt
import requests
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponseRedirect
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.views import OIDCAuthenticationRequestView

from oo_admin.accounts.sign_on.errors import ProviderFailed, SignOnFailed, SignOnRefused
from oo_admin.proxies import proxy_for

Claims = dict[str, Any]

_TIMEOUT_SECONDS = 5
# How far the provider's clock may be from ours.
_LEEWAY_SECONDS = 60


def redirect_to_provider(request: HttpRequest) -> HttpResponseRedirect:
    with _explained():
        options = _discover()
    response: HttpResponseRedirect = _Departure(options).get(request)
    return response


def verified_claims(request: HttpRequest) -> Claims:
    """What the provider says of the person whom it has sent back. Each departure allows one return."""
    attempt = request.session.get("oidc_states", {}).pop(request.GET.get("state"), None)
    if attempt:
        request.session.save()
        if error := request.GET.get("error"):
            cause = request.GET.get("error_description") or "it gave no cause"
            raise SignOnRefused(f"The provider did not log you in ({error[:100]}): {cause[:300]}")
    if not attempt or not request.GET.get("code"):
        raise SignOnFailed("This login was already used, or was started in another browser. Start again.")
    with _explained():
        exchange = _Exchange(_discover())
        claims: Claims = exchange.authenticate(
            request, nonce=attempt["nonce"], code_verifier=attempt["code_verifier"]
        )
    return claims


def _discover() -> dict[str, Any]:
    """The library's settings, from ours and the provider's own description."""
    ours = settings.OO_OIDC
    assert ours
    address = f"{ours.issuer.rstrip('/')}/.well-known/openid-configuration"
    # The authorities that the console's other calls trust. `requests` has variables of its own.
    verify = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") or True
    answer = requests.get(address, timeout=_TIMEOUT_SECONDS, proxies=_proxies(address), verify=verify)
    answer.raise_for_status()
    theirs = answer.json()
    if theirs["issuer"].rstrip("/") != ours.issuer.rstrip("/"):
        raise ProviderFailed(f"The provider calls itself {theirs['issuer']}, which is not OO_OIDC_ISSUER.")
    methods = theirs.get("token_endpoint_auth_methods_supported", [])
    # Basic is the standard's default, and what a client is usually registered with.
    basic = not methods or "client_secret_basic" in methods
    return {
        "issuer": theirs["issuer"],
        "OIDC_OP_AUTHORIZATION_ENDPOINT": theirs["authorization_endpoint"],
        "OIDC_OP_TOKEN_ENDPOINT": theirs["token_endpoint"],
        "OIDC_OP_JWKS_ENDPOINT": theirs["jwks_uri"],
        "OIDC_OP_USER_ENDPOINT": theirs.get("userinfo_endpoint"),
        "OIDC_RP_CLIENT_ID": ours.client_id,
        # OAuth encodes the secret inside a Basic header, and the library does not.
        "OIDC_RP_CLIENT_SECRET": quote_plus(ours.client_secret) if basic else ours.client_secret,
        "OIDC_RP_SCOPES": ours.scopes,
        "OIDC_RP_SIGN_ALGO": "RS256",
        "OIDC_TOKEN_USE_BASIC_AUTH": basic,
        "OIDC_USE_PKCE": True,
        "OIDC_TIMEOUT": _TIMEOUT_SECONDS,
        "OIDC_PROXY": _proxies(theirs["token_endpoint"], theirs["jwks_uri"], theirs.get("userinfo_endpoint")),
        "OIDC_VERIFY_SSL": verify,
        "OIDC_AUTHENTICATION_CALLBACK_URL": "sign_on_callback",
    }


def _proxies(*addresses: str | None) -> dict[str, str]:
    """Our rule, as `requests` takes it: by host, with "" for a direct call."""
    try:
        urls = [httpx.URL(address) for address in addresses if address]
        return {f"{url.scheme}://{url.host}": proxy_for(url) or "" for url in urls}
    except (httpx.ConnectError, httpx.InvalidURL) as error:
        raise ProviderFailed(f"The provider cannot be called: {error}") from error


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except requests.HTTPError as error:
        answer = cast(requests.Response, error.response)
        cause = f"status {answer.status_code}"
        with suppress(ValueError, LookupError, TypeError):
            cause += f", {answer.json()['error']:.100}"
        raise ProviderFailed(f"The provider refused the console's request ({cause}).") from error
    except requests.exceptions.SSLError as error:
        raise ProviderFailed("The provider's certificate could not be verified.") from error
    except (jwt.PyJWTError, SuspiciousOperation) as error:
        raise ProviderFailed(f"The provider's ID token was not accepted: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ProviderFailed("The provider's answer is not what OpenID Connect describes.") from error
    except requests.RequestException as error:
        raise ProviderFailed("The provider did not answer. Try again in a moment.") from error
    except OSError as error:
        raise ProviderFailed("SSL_CERT_FILE or SSL_CERT_DIR names nothing that can be read.") from error


class _Discovered:
    """Gives the library its settings from a dictionary, where it would read Django's."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        super().__init__()

    def get_settings(self, name: str, default: Any = None) -> Any:
        return self.options.get(name, default)


class _Departure(_Discovered, OIDCAuthenticationRequestView):  # type: ignore[misc]
    pass


class _Exchange(_Discovered, OIDCAuthenticationBackend):  # type: ignore[misc]
    """Trades the code for claims. It is no backend of Django's, so the login limit never counts it."""

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> Claims:
        """The library checks neither who issued a token nor whom it is for."""
        return jwt.decode(
            token,
            key,
            algorithms=[self.OIDC_RP_SIGN_ALGO],
            issuer=self.options["issuer"],
            audience=self.OIDC_RP_CLIENT_ID,
            leeway=_LEEWAY_SECONDS,
            options={"require": ["exp", "sub"]},
        )

    def get_or_create_user(self, access_token: str, id_token: str, payload: Claims) -> Claims:
        """Some providers keep the groups out of the ID token, and give them only when asked."""
        assert settings.OO_OIDC
        if settings.OO_OIDC.groups_claim in payload or not self.OIDC_OP_USER_ENDPOINT:
            return payload
        details: Claims = self.get_userinfo(access_token, id_token, payload)
        if details["sub"] != payload["sub"]:
            raise ProviderFailed("The provider described someone other than the person who logged in.")
        return details | payload
