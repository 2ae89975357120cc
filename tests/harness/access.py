"""Who may call a route. The tables are in `tests/access/routes/`, one file for each area."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

from django.contrib.auth.models import User

from oo_admin.accounts.roles import set_role
from oo_admin.tokens.services import create_token, owner_of


class Level(IntEnum):
    ANYONE = 0
    VIEWER = 1
    ANALYST = 2
    MAINTAINER = 3
    SUPERUSER = 4
    NOBODY = 5


ANYONE, VIEWER, ANALYST, MAINTAINER, SUPERUSER, NOBODY = Level


@dataclass(frozen=True)
class Route:
    needs: Level
    # Makes the objects that the path names, and returns its arguments.
    args: Callable[[], list] = list
    # What a POST needs, where that differs.
    post: Level | None = None
    # The credential that the route accepts: a key of `CREDENTIALS` in the walk.
    via: str = "session"
    # For a route without a name, which is listed by its pattern: a path to format with the arguments.
    path: str = ""
    # For the API: every method that the route takes, with what it needs, and a sound body for them.
    methods: dict[str, Level] = field(default_factory=dict)
    body: dict | None = None
    # Django's settings, for a route that the operator must first set up.
    settings: dict = field(default_factory=dict)

    @classmethod
    def api(cls, args=list, body=None, **methods):
        return cls(min(methods.values()), args, via="token", methods=methods, body=body or {})


def staff_member(role, username=None):
    user = User.objects.create_user(username or role, is_staff=True)
    set_role(user, role)
    return user


def present_token(client, user):
    """Make the client send a new token of this user's. It was used just now, so a request writes nothing."""
    secret = create_token(user, "For a test", None)
    owner_of(secret)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
    return secret
