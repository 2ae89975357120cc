"""Whose rewards a prior was fitted to, so that it is never judged on them."""

import hashlib
import re
from enum import Enum

from oo_admin.record import Record


class Role(Enum):
    FITTING = "fitting"
    CHOOSING = "choosing"  # decides the number of kinds, and then joins the fit
    HELD_OUT = "held out"  # never shapes the prior


_ROLES = (Role.HELD_OUT, Role.CHOOSING, Role.FITTING, Role.FITTING, Role.FITTING)
_SIMULATED_USER = re.compile(r"u(\d{1,9})", re.ASCII)


def user_key(user: str) -> int:
    """Stored priors rely on it, so it must not change."""
    digest = hashlib.blake2b(user.encode(errors="surrogatepass"), digest_size=8, person=b"training")
    return int.from_bytes(digest.digest()) >> 1


def role_of(key: int) -> Role:
    """It follows from the id alone, so one user in five is held out of every training."""
    return _ROLES[key % len(_ROLES)]


def is_held_out(user: str) -> bool:
    return role_of(user_key(user)) is Role.HELD_OUT


class Simulated(Record):
    """The users of a run."""

    scenario: str
    tastes: tuple[str, ...]  # a digest of each persona's preferences
    seed: int
    n_users: int


class Origin(Record):
    """It holds nobody's id."""

    description: str  # as it stands within a sentence
    simulated: Simulated | None = None
    # A log of some run's events, which says neither its scenario nor its seed.
    is_exported_run: bool = False

    def may_have_seen(self, user: str) -> bool:
        if is_held_out(user):
            return False
        if self.simulated is None:
            return True
        # A run's exported events can come back as a log.
        numbered = _SIMULATED_USER.fullmatch(user)
        return numbered is not None and int(numbered[1]) < self.simulated.n_users
