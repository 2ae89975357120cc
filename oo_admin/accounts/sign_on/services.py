"""From the provider's claims to a user and a role."""

import re
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.accounts.roles import ROLES, role_of, set_role
from oo_admin.accounts.sign_on.errors import SignOnRefused
from oo_admin.models import Identity


def admit(claims: dict[str, Any]) -> User:
    """The user with this issuer and subject, in the role that their groups give them today."""
    assert settings.OO_OIDC
    claim = settings.OO_OIDC.groups_claim
    role = _highest_role(claims.get(claim))
    who = {"issuer": claims["iss"], "subject": claims["sub"]}
    with transaction.atomic():
        known = Identity.objects.filter(**who).select_related("user").select_for_update().first()
        if known and not known.user.is_active:
            raise SignOnRefused("Your account on this console is deactivated. Ask a superuser.")
        if role:
            user = known.user if known else Identity.objects.create(user=_add_user(claims, role), **who).user
            _grant(user, role)
            return user
        if known and known.user.is_staff:
            _withdraw(known.user)
    if claim not in claims:
        raise SignOnRefused(
            f"The provider named no groups for you: it sent no “{claim}” claim. "
            "Ask whoever runs it to add you to one of the console's groups, and to send that claim."
        )
    raise SignOnRefused(
        "None of your groups has a role on this console. Ask whoever runs the provider to add you to one."
    )


def _highest_role(claimed: Any) -> str | None:
    assert settings.OO_OIDC
    # Some providers send a single group without a list around it.
    groups = claimed if isinstance(claimed, list) else [claimed]
    mapped = settings.OO_OIDC.groups_of_role
    return next((role for role in reversed(ROLES) if any(name in groups for name in mapped[role])), None)


def _add_user(claims: dict[str, Any], role: str) -> User:
    def text(claim: str, most: int) -> str:
        return "".join(filter(str.isprintable, str(claims.get(claim) or "")))[:most]

    wanted = User.normalize_username(text("preferred_username", 140) or text("email", 140) or claims["sub"])
    wanted = re.sub(r"[^\w.@+-]", "-", wanted)[:140]
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    user = User.objects.create_user(
        next(name for name in names if not User.objects.filter(username__iexact=name).exists()),
        email=text("email", 254),
        first_name=text("given_name", 150),
        last_name=text("family_name", 150),
        is_staff=True,
    )
    set_role(user, role)
    audit.record(user, user, audit.Action.CREATED, f"Added by single sign-on as {role}.")
    return user


def _grant(user: User, role: str) -> None:
    if not user.is_staff or role_of(user) != role:
        user.is_staff = True
        user.save(update_fields=["is_staff"])
        set_role(user, role)
        audit.record(None, user, audit.Action.CHANGED, f"Now {role}, by their groups at the provider.")
    audit.record(user, user, audit.Action.LOGGED_IN, f"By single sign-on, as {role}.")


def _withdraw(user: User) -> None:
    """Without staff status, their other logins end and their tokens are refused."""
    user.is_staff = False
    user.save(update_fields=["is_staff"])
    audit.record(None, user, audit.Action.CHANGED, "No longer staff: none of their groups has a role.")
