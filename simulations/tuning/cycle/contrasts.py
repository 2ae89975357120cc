"""From rollouts to each episode's best, worst, spread and pass rate, and to what a proposer is told."""

import numpy as np

from policies.algorithms.arrays import Floats
from policies.algorithms.request_values import declared_context
from policies.algorithms.rewards import Action
from simulations.records.events import MISSING
from simulations.records.feature_codes import Codebook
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
from simulations.tuning.cycle.rollouts import Rollouts

SHOWN_IN_FULL = 6
# With more picks and candidates than this in the contrasted episodes, a search would outlast its turn.
_MOST_ENTRIES = 1_300_000
# This many declared features take as much room as all the rest.
_FEATURES_AN_ENTRY = 12


def contrast(
    config: CycleConfig, rollouts: Rollouts, playbook: Playbook
) -> tuple[TrainingSummary, ContrastedEpisodes]:
    """The evidence is the wider half of the episodes, without any that have no spread."""
    episodes = _Episodes(config, rollouts)
    room = _MOST_ENTRIES // (config.n_rounds * (config.n_samples + config.tasks_per_round))
    room //= 1 + len(config.scenario.declared) // _FEATURES_AN_ENTRY
    widest = np.argsort(-episodes.spread, kind="stable")
    widest = widest[: max(min(len(widest) // 2, room), SHOWN_IN_FULL)]
    widest = widest[episodes.spread[widest] > 0]

    world = config.world(rollouts.users[widest])
    drawn = [world.features.codes(round_) for round_ in range(config.n_rounds)]
    evidence = ContrastedEpisodes(
        playbook=playbook,
        edit_budget=config.edit_budget,
        contrasts=tuple(episodes.contrast(episode) for episode in widest[:SHOWN_IN_FULL].tolist()),
        persona=world.personas,
        hour=rollouts.hour.take(widest, axis=-1),
        weekday=rollouts.weekday.take(widest, axis=-1),
        tasks=rollouts.tasks.take(widest, axis=-1),
        position=rollouts.position.take(widest, axis=-1),
        reward=episodes.reward_of.take(rollouts.band.take(widest, axis=-1)),
        features=config.scenario.feature_list,
        codes={name: np.stack([codes[name] for codes in drawn]) for name in drawn[0]},
        codebook=Codebook(config.scenario),
    )
    return episodes.summary(contrasted=len(widest)), evidence


class _Episodes:
    def __init__(self, config: CycleConfig, rollouts: Rollouts) -> None:
        self.config, self.rollouts = config, rollouts
        values = config.scenario.rewards.values
        self.reward_of = np.full(MISSING + 1, np.nan)
        self.reward_of[: len(values)] = values

        # [sample, episode], NaN for a failure. Rounded, so that the order of a sum cannot make a spread.
        self.score = np.stack([self.reward_of.take(bands).mean(axis=0) for bands in rollouts.band]).round(10)
        self.failed = np.isnan(self.score)
        done = (rollouts.band >= Action.DONE.value).mean(axis=1)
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
        world = self.config.world(rollouts.users[[episode]])
        picks = []
        for round_, band in enumerate(rollouts.band[index, :, episode].tolist()):
            situation = world.scene(round_).situation
            picks.append(
                ContrastedPick(
                    hour=int(situation.hour[0]),
                    day_of_week=int(situation.weekday[0]),
                    features=declared_context(situation, 0),
                    tip=candidates(situation)[rollouts.position[index, round_, episode]],
                    action=Action.of_band(band).label,
                    reward=self.reward_of[band],
                )
            )
        return Attempt(
            sample=index + 1,
            reward=self.score[index, episode],
            picks=tuple(picks),
            answer=rollouts.answers[episode][index] if rollouts.answers else None,
        )
