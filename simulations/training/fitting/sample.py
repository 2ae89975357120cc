"""From a stream of rewards to the sums of a random sample of its users, in bounded memory."""

import hashlib
import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.records.arrays import pack_arrays, unpack_arrays

MOST_USERS = 10_000
# Users times terms squared. It bounds both the memory and the time of a fit.
_MOST_CELLS = 2500 * 64**2
# Predictions are checked on this many of a user's rewards, from their first.
CHECKED_REWARDS = 50
LARGEST_VALUE = 1e12

UserIds = Sequence[str] | Sequence[int] | NDArray[Any]


class Role(Enum):
    FITTING = "fitting"
    CHOOSING = "choosing"  # decides the number of kinds, and then joins the fit
    HELD_OUT = "held out"  # never shapes the prior


_ROLES = (Role.HELD_OUT, Role.CHOOSING, Role.FITTING, Role.FITTING, Role.FITTING)


def is_held_out(user: str | int) -> bool:
    """True of one user in five. It follows from the id alone, so no training ever learns from them."""
    return _role(_key(user)) is Role.HELD_OUT


def _key(user: str | int) -> int:
    digest = hashlib.blake2b(str(user).encode(errors="surrogatepass"), digest_size=8, person=b"training")
    return int.from_bytes(digest.digest()) >> 1


def _role(key: int) -> Role:
    return _ROLES[key % len(_ROLES)]


@dataclass(frozen=True)
class Sums:
    """All that a linear model needs to know of each user. The user comes first, as `np.linalg` wants."""

    n_rewards: Ints  # [user]
    gram: Floats  # XᵀX, [user, term, term]
    moments: Floats  # Xᵀy, [user, term]
    squares: Floats  # yᵀy, [user]
    rewards: Floats  # Σy, [user]


@dataclass(frozen=True)
class Beginnings:
    """Each user's first rewards, in order."""

    values: Floats  # [step, term, user]
    rewards: Floats  # [step, user]
    present: Bools  # [step, user]


class _User:
    def __init__(self, width: int, is_checked: bool) -> None:
        """A row is the terms, the reward and a 1."""
        self.products = np.zeros((width, width))
        self.first_rows = np.zeros((CHECKED_REWARDS * is_checked, width))

    @property
    def n_rewards(self) -> int:
        return int(self.products[-1, -1])

    def add(self, rows: Floats) -> None:
        room = self.first_rows[self.n_rewards :][: len(rows)]
        room[:] = rows[: len(room)]
        self.products += rows.T @ rows


class Sample:
    """Keeps the users whose ids have the lowest hashes, whatever the order and the size of the chunks.

    Every other user costs eight bytes, to be counted.
    """

    def __init__(self, terms: Sequence[str]) -> None:
        self.terms = tuple(terms)
        self.most_users = min(MOST_USERS, _MOST_CELLS // len(terms) ** 2)
        self.n_rewards = 0
        self._everyone = np.zeros(0, np.int64)  # their keys, sorted
        self._users: dict[int, _User] = {}
        self._highest_first: list[int] = []  # a heap of the kept keys, negated

    @property
    def n_users(self) -> int:
        """In the whole stream, like `n_rewards`."""
        return len(self._everyone)

    def add(self, users: UserIds, values: Floats, rewards: Floats) -> None:
        """One chunk: `users` [row], `values` [term, row] and `rewards` [row].

        A user may be in any number of chunks, with their rewards in the order of time. Raises `InvalidInput`.
        """
        if values.shape != (len(self.terms), len(users)) or rewards.shape != (len(users),):
            raise ValueError("A chunk needs a user, a value of each term and a reward in every row.")
        if not len(users):
            return
        self._check_sizes(values, rewards)
        ids = users.tolist() if isinstance(users, np.ndarray) else users
        key_of = {user: _key(user) for user in set(ids)}
        keys = np.array([key_of[user] for user in ids])
        self.n_rewards += len(keys)
        self._admit(np.unique(keys))

        kept = np.flatnonzero(keys <= -self._highest_first[0])
        kept = kept[np.argsort(keys[kept], kind="stable")]
        rows = np.column_stack([values[:, kept].T, rewards[kept], np.ones(len(kept))])
        owners, starts, counts = np.unique(keys[kept], return_index=True, return_counts=True)
        for key, start, count in zip(owners.tolist(), starts, counts, strict=True):
            self._users[key].add(rows[start : start + count])

    def _check_sizes(self, values: Floats, rewards: Floats) -> None:
        sizes = np.maximum(values.max(axis=1).astype(float), -values.min(axis=1).astype(float))
        names = [*(f"The term '{term}'" for term in self.terms), "A reward"]
        for name, size in zip(names, [*sizes, np.abs(rewards).max()], strict=True):
            if not size <= LARGEST_VALUE:
                raise InvalidInput({"": f"{name} is missing, or beyond ±{LARGEST_VALUE:,.0f}, in the data."})

    def _admit(self, keys: Ints) -> None:
        places = np.searchsorted(self._everyone, keys)
        is_new = places == np.searchsorted(self._everyone, keys, side="right")
        self._everyone = np.insert(self._everyone, places[is_new], keys[is_new])
        for key in keys[is_new].tolist():
            if len(self._users) == self.most_users:
                if key > -self._highest_first[0]:
                    break
                del self._users[-heapq.heappop(self._highest_first)]
            heapq.heappush(self._highest_first, -key)
            self._users[key] = _User(len(self.terms) + 2, is_checked=_role(key) is not Role.FITTING)

    def save(self) -> bytes:
        """All that `restored` needs, to add more or to train. It takes up to about 100 MB."""
        upper = np.triu_indices(len(self.terms) + 2)
        users = self._having(Role)
        arrays = {
            "n_rewards": np.array(self.n_rewards),
            "everyone": self._everyone,
            "products": np.array([user.products[upper] for user in users]),
            "first_rows": np.array([row for user in users for row in user.first_rows[: user.n_rewards]]),
        }
        return pack_arrays(arrays)

    @classmethod
    def restored(cls, terms: Sequence[str], saved: bytes) -> Self:
        sample, arrays = cls(terms), unpack_arrays(saved)
        sample.n_rewards = int(arrays["n_rewards"])
        sample._admit(arrays["everyone"])
        upper, rows = np.triu_indices(len(terms) + 2), arrays["first_rows"].reshape(-1, len(terms) + 2)
        for user, products in zip(sample._having(Role), arrays["products"], strict=True):
            user.products[upper] = user.products.T[upper] = products
            room = user.first_rows[: user.n_rewards]
            room[:], rows = rows[: len(room)], rows[len(room) :]
        return sample

    def _having(self, roles: Iterable[Role]) -> list[_User]:
        return [self._users[key] for key in sorted(self._users) if _role(key) in roles]

    def count(self, *roles: Role) -> int:
        """How many of the kept users have one of these roles."""
        return len(self._having(roles))

    def totals(self, *roles: Role) -> Floats:
        """The sum of zzᵀ over their rewards, where z is the terms, the reward and a 1."""
        width = len(self.terms) + 2
        return sum((user.products for user in self._having(roles)), np.zeros((width, width)))

    def sums(self, *roles: Role) -> Sums:
        users = self._having(roles)
        return Sums(
            n_rewards=np.array([user.n_rewards for user in users]),
            gram=np.array([user.products[:-2, :-2] for user in users]),
            moments=np.array([user.products[-2, :-2] for user in users]),
            squares=np.array([user.products[-2, -2] for user in users]),
            rewards=np.array([user.products[-2, -1] for user in users]),
        )

    def beginnings(self, role: Role) -> Beginnings:
        """Not kept for `Role.FITTING`."""
        rows = np.stack([user.first_rows for user in self._having([role])], axis=-1)
        rows = rows[rows[:, -1].any(axis=1)]
        return Beginnings(values=rows[:, :-2], rewards=rows[:, -2], present=rows[:, -1] > 0)
