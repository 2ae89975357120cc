"""The reward table: what each reaction to a tip is worth."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from oo_admin.record import Record
from policies.algorithms.arrays import Floats, Ints

MAX_DWELL_MS = 86_400_000
MAX_REWARD = 1000

Reward = Annotated[float, Field(ge=-MAX_REWARD, le=MAX_REWARD, allow_inf_nan=False)]


class Action(IntEnum):
    """The values are also the first reward bands; `done` continues through its dwell bands."""

    DISMISS = 0
    SNOOZE = 1
    DONE = 2

    @property
    def label(self) -> str:
        return self.name.lower()

    @classmethod
    def of_band(cls, band: int) -> "Action":
        return cls(min(band, cls.DONE))


class DwellBand(Record):
    up_to_ms: int | None = Field(default=None, ge=0, lt=MAX_DWELL_MS)
    reward: Reward


class RewardTable(Record):
    dismiss: Reward = -1.0
    snooze: Reward = 0.1
    done: tuple[DwellBand, ...] = Field(
        default=(
            DwellBand(up_to_ms=14_999, reward=-0.3),
            DwellBand(up_to_ms=120_000, reward=1.0),
            DwellBand(up_to_ms=600_000, reward=0.6),
            DwellBand(reward=0.3),
        ),
        min_length=1,
        max_length=10,
    )

    @model_validator(mode="after")
    def _bands_cover_every_dwell_once(self) -> Self:
        if self.done[-1].up_to_ms is not None or len(self.edges_ms) != len(self.done) - 1:
            raise ValueError("every band of done needs an up_to_ms, except the last, which takes the rest")
        for earlier, later in pairwise(self.edges_ms):
            if later <= earlier:
                raise ValueError(f"the bands of done overlap: up_to_ms {later} must be above {earlier}")
        return self

    @property
    def edges_ms(self) -> list[int]:
        """The longest dwell in each band of `done` but the last."""
        return [band.up_to_ms for band in self.done if band.up_to_ms is not None]

    @property
    def values(self) -> Floats:
        """[band]"""
        return np.array([self.dismiss, self.snooze, *(band.reward for band in self.done)])

    @property
    def labels(self) -> list[str]:
        """[band]"""
        edges = [_duration(edge) for edge in self.edges_ms]
        if not edges:
            return ["dismiss", "snooze", "done"]
        between = [f"done in {low} to {high}" for low, high in pairwise(edges)]
        return ["dismiss", "snooze", f"done within {edges[0]}", *between, f"done after {edges[-1]}"]

    def with_values(self, values: Sequence[float]) -> Self:
        """The same bands, worth `values`: [band]."""
        dismiss, snooze, *rest = values
        pairs = zip(self.done, rest, strict=True)
        done = tuple(DwellBand(up_to_ms=band.up_to_ms, reward=reward) for band, reward in pairs)
        return type(self)(dismiss=dismiss, snooze=snooze, done=done)

    def bands(self, action: Ints, dwell_ms: Ints) -> Ints:
        done = action == Action.DONE.value
        bands = action.astype(np.uint8)
        for edge in self.edges_ms:
            bands += done & (dwell_ms > edge)
        return bands


def _duration(milliseconds: int) -> str:
    seconds = round(milliseconds / 1000, 1)
    return f"{seconds / 60:g} min" if seconds >= 60 and seconds % 30 == 0 else f"{seconds:g} s"
