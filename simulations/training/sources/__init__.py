"""The data that a prior can be trained on. A source shows only users' ids, features and rewards."""

from collections.abc import Callable
from typing import Protocol

from policies.algorithms.feature_list import Feature
from policies.algorithms.origin import Origin
from simulations.training.fitting.inputs import Inputs
from simulations.training.fitting.sample import Sample

Progress = Callable[[float], None]
# Decisions that are turned into terms at once.
CHUNK = 20_000


class Source(Protocol):
    """Making one may raise `InvalidInput`."""

    features: dict[str, Feature]
    # Those of `features` that some decisions lack. Only terms that were asked for may read them.
    patchy: frozenset[str]
    # What it can work out from users' earlier tips, besides `features`. It too is read only on request.
    remembered: dict[str, Feature]

    def origin(self, description: str) -> Origin: ...

    def read(self, inputs: Inputs, sample: Sample, progress: Progress) -> list[str]:
        """Fill the sample, and return caveats. Raises `InvalidInput`."""
