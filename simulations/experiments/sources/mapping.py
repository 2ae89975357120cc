"""Which of a results file's columns is what, and the split that stands in for cells and propensities."""

import re
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.record import Record
from oo_admin.tables.names import match_key, quoted
from simulations.experiments.core.data import SUM_TOLERANCE

VISITOR_ID, CELL, TREATMENT, OUTCOME = "visitor_id", "cell", "treatment", "outcome"
PROPENSITY = "propensity_"
EQUAL = "equal"
MAX_SPLIT = 4000
REPEATS = {"first": "Keep the first row", "sum": "Add up the outcomes", "max": "Take the largest outcome"}

_SHARE = re.compile(r"\s*(?P<name>.+?)\s*=\s*(?P<share>\d*\.?\d+)\s*%?\s*(?:[,;]|$)")


class ResultsMapping(Record):
    visitor: str | None = None  # None looks for a usual name, and "" says that there is no such column
    treatment: str = TREATMENT
    outcome: str = OUTCOME
    covariates: tuple[str, ...] | None = None  # None is every other column
    split: str | None = Field(default=None, max_length=MAX_SPLIT)  # "equal", or as in "a=0.9,b=0.1"
    repeats: Literal["first", "sum", "max"] | None = None  # None refuses a visitor with several rows
    better: Literal["higher", "lower"] | None = (
        None  # None is higher, unless the outcome is named like a cost
    )
    empty_as_zero: bool = False  # otherwise an empty outcome is refused

    @field_validator("split")
    @classmethod
    def _is_a_split(cls, split: str | None) -> str | None:
        if split is not None:
            _stated_shares(split)
        return split

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        roles = {"the visitor": self.visitor, "the treatment": self.treatment, "the outcome": self.outcome}
        taken: dict[str, str] = {}
        for role, header in (*roles.items(), *(("a covariate", each) for each in self.covariates or ())):
            if header and (other := taken.setdefault(match_key(header), role)) != role:
                raise ValueError(f"The column {quoted(header)} cannot be both {other} and {role}")
        return self

    def states_share_of(self, treatment: str) -> bool:
        return match_key(treatment) in map(match_key, _stated_shares(self.split or EQUAL))

    def shares(self, treatments: Sequence[str]) -> dict[str, float]:
        """Each treatment's, under the split. Raises `InvalidInput` unless the split names just these."""
        stated = _stated_shares(self.split or EQUAL) or dict.fromkeys(treatments, 1.0)
        names = {match_key(name): name for name in treatments}
        for name in stated:
            if match_key(name) not in names:
                known = f"The treatments are {', '.join(treatments)}.{did_you_mean(name, treatments)}"
                raise InvalidInput({"split": f"There is no treatment {quoted(name)}. {known}"})
        shares = {names[match_key(name)]: share / sum(stated.values()) for name, share in stated.items()}
        if absent := [name for name in treatments if name not in shares]:
            raise InvalidInput({"split": f"The treatment {quoted(absent[0])} needs a share too."})
        return {name: shares[name] for name in treatments}


AS_ASSIGNED = ResultsMapping()


def _stated_shares(split: str) -> dict[str, float]:
    """Empty for an equal split. Raises `ValueError`."""
    if split.strip().casefold() == EQUAL:
        return {}
    parts = list(_SHARE.finditer(split))
    shares = {part["name"]: float(part["share"]) for part in parts}
    if len(parts) < 2 or "".join(part[0] for part in parts) != split:
        raise ValueError("Write equal, or each treatment's share, as in old=0.9,new=0.1")
    if len(set(map(match_key, shares))) < len(parts):
        raise ValueError("A treatment is named twice")
    if not all(shares.values()):
        raise ValueError("Every share must be above 0")
    total = sum(shares.values())
    if min(abs(total - 1), abs(total / 100 - 1)) > SUM_TOLERANCE:
        raise ValueError(f"The shares must add up to 1 or to 100%, not {total:g}")
    return shares
