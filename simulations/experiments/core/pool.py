"""All rounds so far, as one table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.experiments.core.columns import Column, joined
from simulations.experiments.core.data import RoundData
from simulations.experiments.core.encoding import Feature, encode, matrix
from simulations.experiments.core.leakage import Leak, find_leaks
from simulations.experiments.model.sample import Sample


@dataclass(frozen=True, eq=False)
class PooledRounds:
    visitor_ids: Column
    covariates: Mapping[str, Column]  # empty in the rounds that lacked them
    features: Sequence[Feature]
    sample: Sample
    truth: Floats | None  # [visitor, treatment]
    round_index: Ints  # [visitor]
    leaks: Sequence[Leak]  # earlier segments may name these, so only `features` leaves them out

    @classmethod
    def of(cls, rounds: Sequence[RoundData], treatments: Sequence[str], cap: float | None = None) -> Self:
        def by_treatment(parts: Sequence[Mapping[str, Floats]]) -> Floats:
            return np.concatenate([np.column_stack([part[name] for name in treatments]) for part in parts])

        ids = np.concatenate([data.visitor_ids for data in rounds])
        covariates = {
            name: joined([data.covariates.get(name, np.full(len(data), np.nan)) for data in rounds])
            for name in sorted({name for data in rounds for name in data.covariates})
        }
        leaks = find_leaks(rounds)
        left_out = {leak.covariate for leak in leaks if leak.left_out}
        features = encode({name: column for name, column in covariates.items() if name not in left_out})
        arm_of = {name: arm for arm, name in enumerate(treatments)}
        propensities = by_treatment([data.propensities for data in rounds])
        outcomes = np.concatenate([data.outcome for data in rounds])
        sample = Sample(
            covariates=matrix([each.values for each in features], len(ids)),
            arms=np.array([arm_of[name] for data in rounds for name in data.treatment]),
            outcomes=outcomes if cap is None else outcomes.clip(-cap, cap),
            propensities=propensities / propensities.sum(axis=1, keepdims=True),
        )
        truths = [data.truth for data in rounds if data.truth]
        truth = by_treatment(truths) if truths else None
        round_index = np.repeat(np.arange(len(rounds)), [len(data) for data in rounds])
        return cls(ids, covariates, features, sample, truth, round_index, leaks)

    @property
    def everyone(self) -> Bools:
        return np.ones(len(self), dtype=bool)

    @property
    def used_covariates(self) -> tuple[str, ...]:
        """Those that the model and the segments see."""
        return tuple(dict.fromkeys(each.covariate for each in self.features))

    def __len__(self) -> int:
        return len(self.visitor_ids)
