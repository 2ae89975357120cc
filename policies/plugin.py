"""All that a package needs to add an algorithm. These names are public: see docs/plugins.md."""

from policies.algorithms.algorithm import FixedRule, Learner
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.features import Features
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.situation import Situation
from policies.algorithms.tie_breaks import greedy

__all__ = [
    "Bools",
    "Choice",
    "Features",
    "FixedRule",
    "Floats",
    "Ints",
    "Learner",
    "Noise",
    "Situation",
    "State",
    "greedy",
]
