"""What one user remembered, round by round, for their story."""

from dataclasses import dataclass

import numpy as np

from oo_admin.pages.charts import Figure, Line, line_chart
from policies.algorithms.memory import FATIGUE
from simulations.records.config import RunConfig
from simulations.records.events import NO_TIP, Events
from simulations.records.feature_codes import Codebook
from simulations.records.tasks import Tasks
from simulations.records.totals import curve_rounds


@dataclass(frozen=True)
class StoryMemory:
    """As it stood when a round began, but for `leaves`."""

    is_gone: bool
    is_idle: bool  # there, with no task to show
    leaves: bool  # after this round
    fatigue: float | None
    backlog: int
    times_before: int  # that the tip was shown, not counting the history
    last_shown: int | None


class Remembered:
    """Arrays are [round, policy]."""

    def __init__(self, config: RunConfig, events: Events, user: int) -> None:
        self._config = config
        self._stays = events.memory["present"][..., user] > 0
        self._has_tip = events.position[..., user].T != NO_TIP
        self._backlog = events.memory["backlog"][..., user]
        tasks = Tasks(events.tasks[..., user])
        # A catalogue's actions come back under a new id in every round.
        self._tips = tasks.title_slot if config.scenario.actions else events.memory["tip"][..., user]
        self._was_there = np.vstack([self._stays[0] | self._has_tip[0], self._stays[:-1]])
        self._fatigue = None
        if FATIGUE in config.scenario.memory_features:
            codes = {FATIGUE: events.features[FATIGUE][..., user]}
            self._fatigue = Codebook(config.scenario).values(codes, tasks)[FATIGUE]

    @property
    def left_in_history(self) -> bool:
        return bool(self._config.history_rounds) and not self._was_there.any()

    @property
    def departures(self) -> dict[str, int]:
        """By policy, the round after which the user left."""
        rounds, policies = np.nonzero(self._was_there & ~self._stays)
        return {
            self._config.policies[each].name: int(last) for last, each in zip(rounds, policies, strict=True)
        }

    @property
    def n_rounds(self) -> int:
        """For which the user was there under some policy."""
        return max(int(self._was_there.any(axis=1).sum()), 1)

    def at(self, round_: int, policy: int) -> StoryMemory:
        is_there, has_tip = self._was_there[round_, policy], self._has_tip[round_, policy]
        tips = self._tips[:, policy]
        before = np.flatnonzero((tips[:round_] == tips[round_]) & self._has_tip[:round_, policy] & has_tip)
        return StoryMemory(
            is_gone=not is_there,
            is_idle=bool(is_there and not has_tip),
            leaves=bool(is_there and not self._stays[round_, policy]),
            fatigue=None if self._fatigue is None else float(self._fatigue[round_, policy]),
            backlog=int(self._backlog[round_, policy]),
            times_before=len(before),
            last_shown=int(before[-1]) if len(before) else None,
        )

    def chart(self) -> Figure | None:
        if self._fatigue is None:
            return None
        lines = []
        for series, policy in enumerate(self._config.policies):
            if n_rounds := int(self._was_there[:, series].sum()):
                rounds = curve_rounds(n_rounds) - 1
                fatigue = self._fatigue[rounds, series].tolist()
                lines.append(Line(policy.name, series, rounds.tolist(), fatigue, dashed=policy.is_reference))
        return line_chart(lines, x_title="Round", y_title="Fatigue", height=240) if lines else None
