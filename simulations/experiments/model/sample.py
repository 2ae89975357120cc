"""What a forest is fitted to."""

from dataclasses import dataclass

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.arrays import Floats, Ints

# Draws are held in single precision, and their squares must fit in it too.
LARGEST_OUTCOME = 1e12


class CannotFit(InvalidInput):
    def __init__(self, reason: str, arm: int | None = None) -> None:
        """`arm` is set when the reason is that this arm has no visitor."""
        super().__init__({"": reason})
        self.arm = arm


@dataclass(frozen=True)
class Sample:
    covariates: Floats  # [visitor, feature]
    arms: Ints  # [visitor]
    outcomes: Floats  # [visitor]
    propensities: Floats  # [visitor, arm]

    @property
    def n_arms(self) -> int:
        return int(self.propensities.shape[1])

    @property
    def arm_counts(self) -> Ints:
        return np.bincount(self.arms, minlength=self.n_arms)

    def check(self) -> None:
        """Raises `CannotFit`. The sampler is compiled code, and must never see what is refused here."""
        arrays = (self.covariates, self.arms, self.outcomes, self.propensities)
        if [each.ndim for each in arrays] != [2, 1, 1, 2] or len({len(each) for each in arrays}) > 1:
            raise CannotFit(
                "Covariates, treatments, outcomes and propensities need one row for each visitor."
            )
        if self.n_arms < 2:
            raise CannotFit("An experiment needs a control and at least one other treatment.")
        if self.arms.dtype.kind not in "iu" or not np.isin(self.arms, range(self.n_arms)).all():
            raise CannotFit(f"Treatments must be numbered from 0 to {self.n_arms - 1}.")
        if not np.isfinite(self.covariates).all():
            raise CannotFit("Covariates must be finite numbers.")
        if not (is_usable := np.abs(self.outcomes) <= LARGEST_OUTCOME).all():
            row = int(is_usable.argmin())
            raise CannotFit(
                f"Outcomes must be from -{LARGEST_OUTCOME:,.0f} to {LARGEST_OUTCOME:,.0f}, "
                f"but visitor {row + 1:,} of {len(is_usable):,} has {self.outcomes[row]:g}."
            )
        if not ((self.propensities >= 0) & (self.propensities <= 1)).all():
            raise CannotFit("Propensities must be from 0 to 1.")
        if not self.arm_counts.all():
            arm = int(self.arm_counts.argmin())
            raise CannotFit(f"No visitor was given treatment {arm}, so nothing can be compared with it.", arm)
