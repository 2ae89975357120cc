"""From a stream of rewards to the sums of a random sample of its users, in bounded memory."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.origin import Role, role_of, user_key

MOST_USERS = 10_000
# Users times terms squared. It bounds both the memory and the time of a fit.
_MOST_CELLS = 2500 * 64**2
# Predictions are checked on this many of a user's rewards, from their first.
CHECKED_REWARDS = 50
LARGEST_VALUE = 1e12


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

    def meet(self, users: Sequence[str], n_rewards: Ints) -> Bools:
        """Count these distinct users and their next `n_rewards` [user]. Returns who is kept so far."""
        keys = np.array([user_key(user) for user in users], np.int64)
        self.n_rewards += int(n_rewards.sum())
        self._admit(np.unique(keys[n_rewards > 0]))
        return np.array([key in self._users for key in keys.tolist()], bool)

    def add(self, users: Sequence[str], values: Floats, rewards: Floats) -> None:
        """One chunk of users who have just been kept: `users` [row], `values` [term, row], `rewards` [row].

        A user may be in any number of chunks, with their rewards in the order of time. Raises `InvalidInput`.
        """
        self._check_sizes(values, rewards)
        key_of = {user: user_key(user) for user in set(users)}
        keys = np.array([key_of[user] for user in users])
        order = np.argsort(keys, kind="stable")
        rows = np.column_stack([values[:, order].T, rewards[order], np.ones(len(order))])
        owners, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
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
            self._users[key] = _User(len(self.terms) + 2, is_checked=role_of(key) is not Role.FITTING)

    def _having(self, roles: Iterable[Role]) -> list[_User]:
        users = (self._users[key] for key in sorted(self._users) if role_of(key) in roles)
        return [user for user in users if user.n_rewards]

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
