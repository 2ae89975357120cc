"""Finding a finished run's events.

They are numbered by user, then round, then policy, and a cursor is such a number.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Ints
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.event_rows import USER_PREFIX, event_rows, event_schema
from simulations.records.events import MISSING, NO_TIP, Events
from simulations.records.scenario import Scenario
from simulations.records.totals import Tally
from simulations.runs.explorer.feature_filters import PREFIX, FeatureFilter, passing
from simulations.runs.models import Run
from simulations.runs.selectors import events_of_shard, require_events, shard_tallies, tally_of

FAILED = "failed"
ACTIONS = (*(action.label for action in reversed(Action)), FAILED)

# What one search may read, so that a sparse filter cannot hold a request for long.
MOST_BATCHES, MOST_TALLIES = 4, 200


@dataclass(frozen=True)
class EventFilter:
    """None lets everything through. Policy and persona are places in the run's config."""

    policy: int | None = None
    persona: int | None = None
    user: int | None = None
    round: int | None = None
    action: str | None = None
    features: tuple[FeatureFilter, ...] = ()

    @classmethod
    def parse(cls, config: RunConfig, fields: Mapping[str, Any]) -> Self:
        """From values as events show them. Other keys, None and "" are ignored. Raises `InvalidInput`."""
        problems: dict[str, str] = {}

        def given(field: str) -> str:
            return "" if fields.get(field) is None else str(fields[field])

        def place(field: str, names: list[str]) -> int | None:
            if (name := given(field)) in names:
                return names.index(name)
            if name:
                problems[field] = f"Must be one of {', '.join(names)}."
            return None

        def below(field: str, count: int, prefix: str = "") -> int | None:
            text = given(field).strip()
            digits = text.removeprefix(prefix)
            if digits.isdecimal() and len(digits) < 20 and int(digits) < count:
                return int(digits)
            if text:
                problems[field] = f"Must be from {prefix}0 to {prefix}{count - 1}."
            return None

        def feature_filters() -> Iterator[FeatureFilter]:
            known = config.scenario.feature_list
            for field in (field for field in fields if field.startswith(PREFIX) and given(field).strip()):
                if (name := field.removeprefix(PREFIX)) not in known:
                    problems[field] = f"The run has no such feature. Choose from {', '.join(known)}."
                    continue
                try:
                    yield FeatureFilter.parse(name, known[name], given(field).strip())
                except ValueError as error:
                    problems[field] = str(error)

        parsed = cls(
            policy=place("policy", config.policy_names),
            persona=place("persona", config.persona_names),
            user=below("user", config.n_users, USER_PREFIX),
            round=below("round", config.n_rounds),
            action=None if place("action", list(ACTIONS)) is None else given("action"),
            features=tuple(feature_filters()),
        )
        if problems:
            raise InvalidInput(problems)
        return parsed

    def most_in(self, tally: Tally, n_rounds: int) -> int:
        """How many of a tally's events have the policy, persona and action, whatever else is asked."""
        bands = tally.bands[_only(self.policy), _only(self.persona)]
        failures = int(tally.failures(n_rounds)[_only(self.policy), _only(self.persona)].sum())
        if self.action is None:
            return int(bands.sum()) + failures
        if self.action == FAILED:
            return failures
        return int(bands[..., _bands(self.action)].sum())

    def rows_in(self, scenario: Scenario, users: range, events: Events) -> Ints:
        """The rows of a shard that match, in order."""
        wanted = np.zeros(events.band.shape, bool)
        user = None if self.user is None else self.user - users.start
        wanted[_only(self.policy), _only(self.round), _only(user)] = True
        wanted &= events.band != NO_TIP
        if self.persona is not None:
            wanted &= events.persona == self.persona
        if self.action is not None:
            bands = _bands(self.action)
            wanted &= (events.band >= bands.start) & (events.band <= bands.stop - 1)
        if self.features:
            wanted &= passing(self.features, scenario, events)
        return np.flatnonzero(wanted.T)


@dataclass(frozen=True)
class Found:
    rows: pa.Table  # with the columns of `event_schema`
    next: int | None  # the following page's `after`; None at the end
    previous: int | None  # the preceding page's `before`; None at the start
    total: int | None  # over all pages; None where only reading every batch would tell
    # Set when the search stopped short of a full page and of the end: the users that it went through.
    searched: range | None


def find_events(
    run: Run, wanted: EventFilter, *, after: int | None = None, before: int | None = None, limit: int = 50
) -> Found:
    """The first `limit` matches after a cursor, or the last before one. Raises `EventsGone`.

    A page may be short, even empty, and still have a `next`: only None there means the end.
    """
    require_events(run)
    config, backwards = run.config, before is not None
    per_user = config.n_rounds * len(config.policies)
    per_shard = per_user * run.users_per_shard
    # The events still to search are those from `low` up to `high`.
    low = 0 if after is None else min(max(after + 1, 0), config.n_decisions)
    high = config.n_decisions if before is None else min(max(before, 0), config.n_decisions)

    most = wanted.most_in(tally_of(run), config.n_rounds)
    total = _total(wanted, most, config)
    shards = range(low // per_shard, -(-high // per_shard) if most else 0)
    if wanted.user is not None:
        index = wanted.user // run.users_per_shard
        shards = range(index, index + 1)
    if backwards:
        shards = shards[::-1]

    tables: list[pa.Table] = []
    numbers: list[int] = []  # in the order of the search
    has_more, reached = False, None
    for batches, index in enumerate(_promising(run, wanted, shards[:MOST_TALLIES])):
        if batches == MOST_BATCHES:
            reached = index
            break
        users, events = run.shard_users(index), events_of_shard(run, index)
        matches = wanted.rows_in(config.scenario, users, events) + index * per_shard
        if wanted.user is not None:
            total = len(matches)
        matches = matches[(matches >= low) & (matches < high)][:: shards.step]
        taken = matches[: limit - len(numbers)]
        tables.append(event_rows(config, users, events, taken[:: shards.step] - index * per_shard))
        numbers += taken.tolist()
        if has_more := len(taken) < len(matches):
            break
    else:
        reached = shards[MOST_TALLIES] if len(shards) > MOST_TALLIES else None
        if wanted.user is not None and not tables:
            total = 0
    if len(numbers) == total:
        reached = None

    onward, searched = numbers[-1] if has_more else None, None
    if reached is not None:
        onward = (reached + 1) * per_shard if backwards else reached * per_shard - 1
        if len(numbers) < limit:
            start, stop = (onward, high) if backwards else (low, onward + 1)
            searched = range(start // per_user, -(-stop // per_user))
    rows = pa.concat_tables(tables[:: shards.step]) if tables else event_schema(config.scenario).empty_table()
    if backwards:
        return Found(rows, high - 1 if high < config.n_decisions else None, onward, total, searched)
    return Found(rows, onward, low or None, total, searched)


def matching_rows(run: Run, wanted: EventFilter) -> Iterator[tuple[range, Events, Ints]]:
    """Each shard that may hold a match: its users, its events and the rows that do."""
    shards = range(run.job.n_steps)
    if wanted.user is not None:
        shards = shards[_only(wanted.user // run.users_per_shard)]
    for index in _promising(run, wanted, shards):
        users, events = run.shard_users(index), events_of_shard(run, index)
        yield users, events, wanted.rows_in(run.config.scenario, users, events)


def _promising(run: Run, wanted: EventFilter, shards: range) -> Iterator[int]:
    return (index for index, tally in shard_tallies(run, shards) if wanted.most_in(tally, run.n_rounds))


def _total(wanted: EventFilter, most: int, config: RunConfig) -> int | None:
    if wanted.features and most:
        return None
    if wanted.round is None or not most:
        return most
    return most // config.n_rounds if wanted.action is None and not config.scenario.remembers else None


def _only(index: int | None) -> slice:
    return slice(None) if index is None else slice(index, index + 1)


def _bands(action: str) -> slice:
    if action == FAILED:
        return _only(MISSING)
    band = Action[action.upper()].value
    return slice(band, NO_TIP) if band == Action.DONE else _only(band)
