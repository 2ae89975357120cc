"""Token authentication for django-ninja."""

from base64 import b64decode

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.errors import AuthenticationError
from ninja.security.http import HttpAuthBase

from oo_admin.tokens.services import owner_of


class TokenAuth(HttpAuthBase):
    """A token as a bearer, or as the password of basic auth. Its owner becomes `request.user`."""

    openapi_scheme = "bearer"

    def __call__(self, request: HttpRequest) -> User:
        secret = _presented(request.META.get("HTTP_AUTHORIZATION", ""))
        if not secret:
            raise AuthenticationError(message="Send an API token, as in 'Authorization: Bearer TOKEN'.")
        owner = owner_of(secret)
        if owner is None:
            raise AuthenticationError(
                message="This token is unknown or revoked, or its owner is no longer active staff."
            )
        request.user = owner
        return owner


def _presented(header: str) -> str:
    scheme, _, value = header.strip().partition(" ")
    match scheme.lower():
        case "bearer":
            return value.strip()
        case "basic":
            try:
                return b64decode(value).partition(b":")[2].decode()
            except ValueError:
                return ""
    return ""
