"""Who may call a route. The tables are in `tests/access/routes/`, one file for each area."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from django.contrib.auth.models import User

from oo_admin.accounts.roles import set_role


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


def staff_member(role, username=None):
    user = User.objects.create_user(username or role, is_staff=True)
    set_role(user, role)
    return user
