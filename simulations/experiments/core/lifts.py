"""Lifts from the posterior: the mean over a group of visitors, and each visitor's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Bools, Floats
from simulations.experiments.core.columns import Column
from simulations.experiments.core.report import Figure, Lift
from simulations.experiments.core.settings import Settings
from simulations.experiments.model.posterior import LEVEL, Posterior, interval


@dataclass(frozen=True, eq=False)
class Effects:
    """Each visitor's lifts, with 90% intervals. Arrays are `[treatment, visitor]`, without the control."""

    visitor_ids: Column
    treatments: tuple[str, ...]
    lift: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, posterior: Posterior, visitor_ids: Column, settings: Settings) -> Self:
        ends = [interval(posterior.lift(arm), nominal_level(settings)) for arm in range(1, posterior.n_arms)]
        low, high = np.array(ends).swapaxes(0, 1)
        lift = (posterior.expected[:, 1:] - posterior.expected[:, :1]).T
        return cls(visitor_ids, settings.treatments[1:], lift, low, high)

    def rows(self) -> Iterator[tuple[str, str, float, float, float]]:
        """Visitor, treatment, lift, low, high."""
        figures = np.stack([self.lift.T, self.low.T, self.high.T], axis=-1)
        for visitor, own in zip(self.visitor_ids, figures, strict=True):
            for treatment, (lift, low, high) in zip(self.treatments, own.tolist(), strict=True):
                yield visitor, treatment, lift, low, high


@dataclass(frozen=True, eq=False)
class GroupDraws:
    """Draws of a group's means."""

    outcomes: Floats  # [treatment, draw]
    parts: Floats  # [treatment without the control, part, draw]

    def lifts(self, settings: Settings) -> tuple[Lift, ...]:
        # A calibration is measured on single visitors, so it may widen a group's interval but not narrow it.
        nominal = max(LEVEL, nominal_level(settings))
        losses = (self.outcomes.max(axis=0) - self.outcomes).mean(axis=1)
        return tuple(
            Lift(
                treatment=name,
                total=_figure(lift, nominal),
                from_chance=_figure(parts[0], nominal),
                from_size=_figure(parts[1], nominal),
                p_positive=float((lift > 0).mean()),
                p_above=float((lift > settings.graduation_rule.min_lift).mean()),
                expected_loss=float(loss),
            )
            for name, lift, parts, loss in zip(
                settings.treatments[1:],
                self.outcomes[1:] - self.outcomes[0],
                self.parts,
                losses[1:],
                strict=True,
            )
        )


def group_draws(posterior: Posterior, groups: Sequence[Bools]) -> list[GroupDraws]:
    def means(draws: Floats) -> list[Floats]:
        return [draws[group].mean(axis=0, dtype=np.float64) for group in groups]

    outcomes = np.array([means(draws) for draws in posterior.outcomes])
    parts = np.array([[means(part) for part in posterior.parts(arm)] for arm in range(1, posterior.n_arms)])
    return [GroupDraws(outcomes[:, index], parts[:, :, index]) for index in range(len(groups))]


def nominal_level(settings: Settings) -> float:
    """The level to ask of the posterior so that 90% of visitors' true lifts are covered."""
    if settings.calibration is None:
        return LEVEL
    nominal = settings.calibration.nominal_for(LEVEL)
    return max(nominal, LEVEL) if settings.calibration.is_outdated else nominal


def _figure(draws: Floats, nominal: float) -> Figure:
    low, high = interval(draws, nominal)
    return Figure(value=float(draws.mean()), low=float(low), high=float(high))
