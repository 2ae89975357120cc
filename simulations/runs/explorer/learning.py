"""What each policy learned, and when it earns, from a run's tally."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from oo_admin.pages.charts import Figure, Line, heat_map, line_chart
from policies.algorithms.arrays import Floats, Ints
from simulations.records.config import RunConfig
from simulations.records.result import Result
from simulations.records.totals import Tally

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

Period = Literal["hour", "weekday"]


@dataclass(frozen=True)
class Weights:
    """A policy's final weights, as means over each persona's users."""

    policy: str
    series: int
    features: tuple[str, ...]
    personas: list[str]
    means: Floats  # [feature, persona]

    @property
    def figure(self) -> Figure:
        return heat_map(self.means.tolist(), rows=self.features, columns=self.personas)


def learned_weights(config: RunConfig, tally: Tally) -> list[Weights]:
    """Of the policies that keep weights, and the personas that have users."""
    present = np.flatnonzero(tally.users)
    personas = [config.persona_names[persona] for persona in present]
    means = tally.weights[:, present] / tally.users[present, np.newaxis]
    return [
        Weights(policy.name, series, features, personas, means[series, :, : len(features)].T)
        for series, policy in enumerate(config.policies)
        if (features := policy.feature_names) and len(features) <= means.shape[-1]
    ]


def reward_by(period: Period, config: RunConfig, tally: Tally, result: Result) -> tuple[Ints, Floats]:
    """Tips, and reward per tip (NaN without any, or if invalid): each [policy, hour or weekday]."""
    bands = tally.bands_by_time.sum(axis=1 if period == "hour" else 2)
    tips = bands.sum(axis=-1)
    means = bands @ config.scenario.rewards.values / np.where(tips, tips, np.nan)
    means[[result.is_invalid(policy) for policy in result.policies]] = np.nan
    return tips, means


def reward_chart(period: Period, config: RunConfig, tally: Tally, result: Result) -> Figure:
    _, means = reward_by(period, config, tally, result)
    lines = [
        Line(policy.name, series, range(len(mean)), mean.tolist(), dashed=policy.is_reference)
        for series, (policy, mean) in enumerate(zip(config.policies, means, strict=True))
    ]
    figure = line_chart(lines, x_title=period.title(), y_title="Reward per tip", height=300)
    if period == "weekday":
        figure["layout"]["xaxis"] |= {"tickvals": list(range(len(WEEKDAYS))), "ticktext": WEEKDAYS}
    # A point between two gaps shows only by its marker.
    for trace in figure["data"]:
        trace["marker"] |= {"maxdisplayed": 0, "size": 5}
    return figure
