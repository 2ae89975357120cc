"""A registered policy on a log's decisions, through the interface that simulation and serving use."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.installed import PluginError
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation
from simulations.logs.importer.log import Log

Progress = Callable[[float], None]

# One user's decisions can only be replayed one after another.
MAX_HISTORY = 100_000
_CANDIDATES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class _Batch:
    """Some decisions side by side, as if each were a user in a round."""

    situation: Situation
    eligible: Bools  # [candidate, decision]; false where a shorter list is padded


class PolicyReplay:
    """Its methods give each of the log's candidates a probability, and raise `PluginError`."""

    def __init__(self, spec: PolicySpec, log: Log, generator: np.random.Generator) -> None:
        assert log.candidates is not None
        assert log.candidates.tips is not None
        assert log.propensity is not None
        self._name, self._policy, self._generator = spec.name, spec.build(), generator
        self._log, self._propensity, self._tips = log, log.propensity, log.candidates.tips
        self._offsets, self._chosen = log.candidates.offsets, log.candidates.chosen
        self._counts = log.candidates.counts
        self._batch_size = max(1, _CANDIDATES_AT_ONCE // max(8, int(self._counts.max())))

    def fixed(self, progress: Progress) -> Floats:
        """A fixed rule's exact probabilities. Where it does not state them, one pick of its stands in."""
        chances = np.zeros(self._offsets[-1])
        for first in range(0, len(self._log), self._batch_size):
            progress(first / len(self._log))
            rows = np.arange(first, min(first + self._batch_size, len(self._log)))
            batch, state = self._batch(rows), self._policy.start(len(rows))
            found = self._pick_probabilities(state, batch)
            unknown = np.flatnonzero(~np.isclose(found.sum(axis=0), 1, rtol=0, atol=1e-9))
            if len(unknown):
                found[:, unknown] = 0
                found[self._choose(state, batch, self._noise(len(rows))).position[unknown], unknown] = 1
            chances[self._offsets[first] : self._offsets[rows[-1] + 1]] = found.T[batch.eligible.T]
        return chances

    def replay(self, user: Ints, progress: Progress) -> tuple[Floats, int]:
        """A learning policy's pick at each decision, as a probability of 1, and the rows it learned from.

        It learns from a row if it picks what the logger did, and then only with a chance of the smallest
        propensity over the row's. That undoes the logger's taste, so that it learns as it would have live.
        """
        log, lengths = self._log, np.bincount(user)
        if lengths.max() > MAX_HISTORY:
            whose = "this log has no user ids and" if log.user is None else "one user in this log has"
            raise InvalidInput(
                {"": f"Replay takes up to {MAX_HISTORY:,} decisions a user, and {whose} {lengths.max():,}."}
            )
        order = np.lexsort((user,) if log.time is None else (log.time, user))
        starts, longest_first = np.cumsum(lengths) - lengths, np.argsort(-lengths, kind="stable")
        floor = self._propensity.min()
        chances, kept, done = np.zeros(self._offsets[-1]), 0, 0

        for first in range(0, len(lengths), self._batch_size):
            users = longest_first[first : first + self._batch_size]
            state = self._policy.start(len(users))
            for step in range(lengths[users[0]]):
                if step % 64 == 0:
                    progress(done / len(log))
                if lengths[users[-1]] <= step:
                    users = users[lengths[users] > step]
                    state = {name: array[..., : len(users)].copy() for name, array in state.items()}
                rows = order[starts[users] + step]
                batch, noise = self._batch(rows), self._noise(len(rows))
                position = self._choose(state, batch, noise).position
                chances[self._offsets[rows] + position] = 1
                keep = (position == self._chosen[rows]) & (noise(1)[0] * self._propensity[rows] < floor)
                if keep.any():
                    learned = self._policy.learn(state, batch.situation, position, log.reward[rows], keep)
                    if not learned[keep].all():
                        raise PluginError(f"{self._name} failed to learn from a reward.")
                kept, done = kept + int(keep.sum()), done + len(rows)
        return chances, kept

    def _pick_probabilities(self, state: State, batch: _Batch) -> Floats:
        """A policy states the probability of its pick alone, so it is given evenly spaced luck in turn."""
        width, size = batch.eligible.shape
        found = np.zeros((width, size))
        for luck in (np.arange(width) + 0.5) / width:
            choice = self._choose(state, batch, partial(_constant, luck, size))
            found[choice.position, np.arange(size)] = choice.propensity
        return found

    def _choose(self, state: State, batch: _Batch, noise: Noise) -> Choice:
        choice = self._policy.choose(state, batch.situation, batch.eligible, noise)
        if not choice.ok.all():
            raise PluginError(f"{self._name} failed to choose a tip.")
        return choice

    def _noise(self, size: int) -> Noise:
        return lambda n: self._generator.uniform(np.finfo(float).tiny, 1, (n, size))

    def _batch(self, rows: Ints) -> _Batch:
        counts = self._counts[rows]
        positions = np.arange(counts.max())[:, np.newaxis]
        eligible = positions < counts
        tips = self._tips.take(self._offsets[rows] + positions * eligible)
        # A policy that looks at a time which the log lacks has been refused.
        hour, weekday = (
            np.zeros(len(rows), int) if part is None else part[rows]
            for part in (self._log.hour, self._log.weekday)
        )
        return _Batch(Situation(hour, weekday, tips.priority, tips.overdue, tips.age_days), eligible)


def _constant(luck: float, size: int, n: int) -> Floats:
    return np.full((n, size), luck)
