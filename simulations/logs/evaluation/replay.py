"""A registered policy on a log's decisions, through the interface that simulation and serving use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import partial

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.installed import PluginError
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation
from policies.algorithms.undated import undated_policy
from simulations.logs.evaluation.playable import features_read
from simulations.logs.evaluation.propensities import rounding
from simulations.logs.features import LogFeatures
from simulations.logs.importer.log import Log
from simulations.logs.situations import Situations

Progress = Callable[[float], None]

# One user's decisions can only be replayed one after another.
MAX_HISTORY = 100_000
_CANDIDATES_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class _Batch:
    """Some decisions side by side, as if each were a user in a round."""

    situation: Situation
    eligible: Bools  # [candidate, decision]; false where a shorter list is padded
    undated: Bools  # [decision]; true where the weekday is not known


class PolicyReplay:
    """Its methods give each of the log's candidates a probability, and raise `PluginError`."""

    def __init__(self, spec: PolicySpec, log: Log, generator: np.random.Generator) -> None:
        assert log.candidates is not None
        assert log.propensity is not None
        self._name, self._policy, self._generator = spec.name, spec.build(), generator
        self._undated_policy = undated_policy(spec)
        self._log, self._propensity = log, log.propensity
        self._situations = Situations(LogFeatures.of_candidates(log), features_read(spec, log))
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
        floor = self._propensity.min()
        chances, kept = np.zeros(self._offsets[-1]), 0
        for rows, state in self._in_turn(user, progress):
            batch, noise = self._batch(rows), self._noise(len(rows))
            position = self._choose(state, batch, noise).position
            chances[self._offsets[rows] + position] = 1
            keep = (position == self._chosen[rows]) & (noise(1)[0] * self._propensity[rows] < floor)
            self._learn(state, batch, rows, keep)
            kept += int(keep.sum())
        return chances, kept

    def after_history(self, user: Ints, progress: Progress) -> Floats:
        """Its pick at each decision, as a probability of 1, having learned from all the earlier ones."""
        chances = np.zeros(self._offsets[-1])
        for rows, state in self._in_turn(user, progress):
            batch = self._batch(rows)
            chances[self._offsets[rows] + self._choose(state, batch, self._noise(len(rows))).position] = 1
            self._learn(state, batch, rows, np.ones(len(rows), bool))
        return chances

    def is_the_logger(self, user: Ints, progress: Progress) -> bool:
        """Whether, learning from every row, it gives each logged action the logged propensity."""
        tolerance = rounding(self._propensity)
        for rows, state in self._in_turn(user, progress):
            batch = self._batch(rows)
            if not (
                np.abs(self._stated(state, batch, rows) - self._propensity[rows]) <= tolerance[rows]
            ).all():
                return False
            self._learn(state, batch, rows, np.ones(len(rows), bool))
        return True

    def _in_turn(self, user: Ints, progress: Progress) -> Iterator[tuple[Ints, State]]:
        """Some users' first decisions, then their second, and so on, each time with those users' state."""
        log, lengths = self._log, np.bincount(user)
        if lengths.max() > MAX_HISTORY:
            whose = "this log has no user ids and" if log.user is None else "one user in this log has"
            raise InvalidInput(
                {"": f"Replay takes up to {MAX_HISTORY:,} decisions a user, and {whose} {lengths.max():,}."}
            )
        order = np.lexsort((user,) if log.time is None else (log.time, user))
        starts, longest_first = np.cumsum(lengths) - lengths, np.argsort(-lengths, kind="stable")
        done = 0
        for first in range(0, len(lengths), self._batch_size):
            users = longest_first[first : first + self._batch_size]
            state = self._policy.start(len(users))
            for step in range(lengths[users[0]]):
                if step % 64 == 0:
                    progress(done / len(log))
                if lengths[users[-1]] <= step:
                    users = users[lengths[users] > step]
                    state = {name: array[..., : len(users)].copy() for name, array in state.items()}
                yield order[starts[users] + step], state
                done += len(users)

    def _stated(self, state: State, batch: _Batch, rows: Ints) -> Floats:
        """The propensity that it states for each logged action, or NaN if no luck makes it pick that."""
        chosen, width = self._chosen[rows], len(batch.eligible)
        stated = np.full(len(rows), np.nan)
        for luck in ((chosen + 0.5) / self._counts[rows], *(np.arange(width) + 0.5) / width):
            choice = self._choose(state, batch, partial(_exploring, luck, len(rows)))
            stated = np.where(choice.position == chosen, choice.propensity, stated)
            if not np.isnan(stated).any():
                break
        return stated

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
        if batch.undated.any():
            other = self._undated_policy.choose(state, batch.situation, batch.eligible, noise)
            names = (each.name for each in fields(Choice))
            choice = Choice(*(np.where(batch.undated, getattr(other, n), getattr(choice, n)) for n in names))
        if not choice.ok.all():
            raise PluginError(f"{self._name} failed to choose a tip.")
        return choice

    def _learn(self, state: State, batch: _Batch, rows: Ints, keep: Bools) -> None:
        """From the logged action and reward of the `rows` marked `keep`."""
        position, reward = self._chosen[rows], self._log.reward[rows]
        for policy, ok in (self._policy, keep & ~batch.undated), (self._undated_policy, keep & batch.undated):
            if ok.any() and not policy.learn(state, batch.situation, position, reward, ok)[ok].all():
                raise PluginError(f"{self._name} failed to learn from a reward.")

    def _noise(self, size: int) -> Noise:
        return lambda n: self._generator.uniform(np.finfo(float).tiny, 1, (n, size))

    def _batch(self, rows: Ints) -> _Batch:
        weekday = self._log.weekday
        undated = np.zeros(len(rows), bool) if weekday is None else weekday[rows] < 0
        return _Batch(*self._situations.offered(rows), undated)


def _constant(luck: float, size: int, n: int) -> Floats:
    return np.full((n, size), luck)


def _exploring(luck: Floats | float, size: int, n: int) -> Floats:
    """The last draw picks a candidate. Any before it are low, which makes a policy explore."""
    noise = np.full((n, size), 1e-12)
    noise[-1] = luck
    return noise
