"""What a trained policy believes about a user before their first tip."""

from typing import Annotated, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from oo_admin.record import Record
from policies.algorithms.arrays import Floats
from policies.algorithms.origin import Origin

MAX_KINDS = 12
_LARGEST = 1e60

# PostgreSQL stores −0 as 0, which would change a policy's fingerprint.
_Number = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST), AfterValidator(lambda value: value + 0.0)]


class Kind(Record):
    """A kind of user."""

    share: float = Field(gt=0, le=1)
    weights: tuple[_Number, ...]  # of its typical member, [term]
    description: str = ""  # what it welcomes, in words


class Prior(Record):
    """A user is of one of the `kinds`, and their weights vary around its own by `covariance`.

    A reward is the weights times the terms, plus noise. All that has an order is a list, because PostgreSQL
    does not keep the order of a JSON object's keys.
    """

    terms: tuple[str, ...] = Field(min_length=1)
    main_terms: tuple[str, ...] = ()  # the bias, and each feature of the task by itself
    kinds: tuple[Kind, ...] = Field(min_length=1, max_length=MAX_KINDS)
    covariance: tuple[tuple[_Number, ...], ...]  # [term, term]
    noise_variance: float = Field(ge=1 / _LARGEST, le=_LARGEST)
    origin: Origin | None = None

    @model_validator(mode="after")
    def _is_a_distribution(self) -> Self:
        rows = (self.covariance, *self.covariance, *(kind.weights for kind in self.kinds))
        if any(len(row) != len(self.terms) for row in rows):
            raise ValueError(f"The weights and the covariance must each cover {len(self.terms)} terms.")
        if abs(self.shares.sum() - 1) > 1e-6:
            raise ValueError("The shares of the kinds must add up to 1.")
        covariance = np.array(self.covariance)
        if not np.array_equal(covariance, covariance.T):
            raise ValueError("The covariance must be symmetric.")
        try:
            np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            raise ValueError("The covariance must be positive definite.") from None
        return self

    @property
    def shares(self) -> Floats:
        """[kind]"""
        return np.array([kind.share for kind in self.kinds])

    @property
    def means(self) -> Floats:
        """[kind, term]"""
        return np.array([kind.weights for kind in self.kinds])
