"""From rollouts to each episode's best, worst, spread and pass rate, and to what a proposer is told."""

import numpy as np

from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.request_values import declared_context
from policies.algorithms.rewards import Action
from policies.algorithms.situation import Situation
from simulations.records.events import MISSING, NO_TIP
from simulations.rollouts.prompt import candidates
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.interfaces import ContrastedEpisodes
from simulations.tuning.cycle.records import (
    Attempt,
    Contrast,
    ContrastedPick,
    EpisodeSummary,
    Playbook,
    TrainingSummary,
)
from simulations.tuning.cycle.replay import side_by_side, situations_met
from simulations.tuning.cycle.rollouts import Rollouts

SHOWN_IN_FULL = 6
# With more picks and candidates than this in the contrasted episodes, a search would outlast its turn.
_MOST_ENTRIES = 1_300_000
# This many declared features take as much room as all the rest.
_FEATURES_AN_ENTRY = 12


def contrast(
    config: CycleConfig, rollouts: Rollouts, playbook: Playbook
) -> tuple[TrainingSummary, ContrastedEpisodes | None]:
    """The evidence is the wider half of the episodes, without any that have no spread."""
    episodes = _Episodes(config, rollouts)
    room = _MOST_ENTRIES // (config.n_rounds * (config.n_samples + config.n_candidates))
    room //= 1 + len(config.scenario.declared) // _FEATURES_AN_ENTRY
    widest = np.argsort(-episodes.spread, kind="stable")
    widest = widest[: max(min(len(widest) // 2, room), SHOWN_IN_FULL)]
    widest = widest[episodes.spread[widest] > 0]
    if not len(widest):
        return episodes.summary(contrasted=0), None

    users, position = rollouts.users[widest], rollouts.position.take(widest, axis=-1)
    decisions, picks = _decisions_and_picks(config, users, position)
    evidence = ContrastedEpisodes(
        playbook=playbook,
        edit_budget=config.edit_budget,
        contrasts=tuple(episodes.contrast(episode) for episode in widest[:SHOWN_IN_FULL].tolist()),
        persona=config.world(users).personas,
        decisions=decisions,
        picks=picks,
        position=position,
        reward=episodes.reward_of.take(rollouts.band.take(widest, axis=-1)),
        features=config.scenario.feature_list,
        users_remember=config.scenario.remembers,
    )
    return episodes.summary(contrasted=len(widest)), evidence


def _decisions_and_picks(
    config: CycleConfig, users: Ints, position: Ints
) -> tuple[Situation, tuple[Situation, ...]]:
    def met(attempt: int) -> Situation:
        return side_by_side(situations_met(config, users, attempt, position[attempt]))

    first = met(0)
    picks = (
        (met(attempt) if attempt and config.scenario.remembers else first).narrowed_to(picked.ravel())
        for attempt, picked in enumerate(position * (position < NO_TIP))
    )
    return first, tuple(picks)


class _Episodes:
    def __init__(self, config: CycleConfig, rollouts: Rollouts) -> None:
        self.config, self.rollouts = config, rollouts
        values = config.scenario.rewards.values
        self.reward_of = np.full(MISSING + 1, np.nan)
        self.reward_of[: len(values)] = values

        # Each round after a user has left counts as the worst tip, so that leaving cannot look like a gain.
        tipped = rollouts.band != NO_TIP
        rounds = np.maximum(tipped.sum(axis=1) + rollouts.gone, 1)
        earned = np.stack(
            [self.reward_of.take(bands).sum(axis=0, where=bands != NO_TIP) for bands in rollouts.band]
        )
        # [sample, episode], NaN for a failure. Rounded, so that the order of a sum cannot make a spread.
        self.score = ((earned + values.min() * rollouts.gone) / rounds).round(10)
        self.failed = np.isnan(self.score)
        done = (tipped & (rollouts.band >= Action.DONE.value)).sum(axis=1) / rounds
        self.passed = (done > config.goal_threshold) & ~self.failed
        self.best, self.worst = np.fmax.reduce(self.score), np.fmin.reduce(self.score)
        self.spread = self.best - self.worst

    def summary(self, contrasted: int) -> TrainingSummary:
        played = ~self.failed.all(axis=0)

        def mean(values: Floats) -> float | None:
            return float(values[played].mean()) if played.any() else None

        return TrainingSummary(
            episodes=len(played),
            rollouts=self.score.size,
            failures=int(self.failed.sum()),
            contrasted=contrasted,
            best=mean(self.best),
            worst=mean(self.worst),
            spread=mean(self.spread),
            pass_rate=self.passed.mean(),
        )

    def contrast(self, episode: int) -> Contrast:
        scores = self.score[:, episode]
        return Contrast(
            episode=EpisodeSummary(
                user=int(self.rollouts.users[episode]),
                best=self.best[episode],
                worst=self.worst[episode],
                spread=self.spread[episode],
                pass_rate=self.passed[:, episode].mean(),
                failures=int(self.failed[:, episode].sum()),
            ),
            best=self._attempt(episode, int(np.nanargmax(scores))),
            worst=self._attempt(episode, int(np.nanargmin(scores))),
        )

    def _attempt(self, episode: int, index: int) -> Attempt:
        rollouts = self.rollouts
        position, bands = rollouts.position[index][:, [episode]], rollouts.band[index, :, episode].tolist()
        met = situations_met(self.config, rollouts.users[[episode]], index, position)
        picks = [
            None
            if band == NO_TIP
            else ContrastedPick(
                hour=int(situation.hour[0]),
                day_of_week=int(situation.weekday[0]),
                features=declared_context(situation, 0),
                tip=candidates(situation)[place],
                action=Action.of_band(band).label,
                reward=self.reward_of[band],
            )
            for situation, place, band in zip(met, position[:, 0], bands, strict=True)
        ]
        return Attempt(
            sample=index + 1,
            reward=self.score[index, episode],
            picks=tuple(picks),
            rounds_gone=int(rollouts.gone[index, episode]),
            answer=rollouts.answers[episode][index] if rollouts.answers else None,
        )
