"""Entering a credential again after its encryption key was lost."""

from urllib.parse import quote

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.encryption.keys import Unreadable
from oo_admin.errors import InvalidInput
from policies.models import PolicyVersion
from policies.remote.models import Credential
from policies.remote.service import read_service


def unreadable_credential(version: PolicyVersion) -> Credential | None:
    remote = version.spec.remote
    if remote is None or remote.credential_id is None:
        return None
    credential = Credential.objects.filter(pk=remote.credential_id).first()
    return credential if credential and isinstance(credential.authorization, Unreadable) else None


def read_credential(url: str, token: str, user: str, password: str) -> str:
    """The `Authorization` header for the service at `url`. Raises `InvalidInput`."""
    if bool(token) == bool(user or password):
        raise InvalidInput({"": "Give either a token, or a user and password."})
    userinfo = "" if token else f"{quote(user, safe='')}:{quote(password, safe='')}@"
    return read_service(url.replace("://", f"://{userinfo}", 1), token).authorization


@transaction.atomic
def enter_again(version: PolicyVersion, credential: Credential, authorization: str, by: User) -> None:
    """It keeps its id, so the versions and frozen jobs that refer to it work again. Raises `InvalidInput`."""
    credential.authorization = authorization
    credential.save()
    audit.record(by, version, audit.Action.CHANGED, "Entered its credential again.")
