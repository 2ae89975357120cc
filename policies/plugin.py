"""All that a package needs to add an algorithm. These names are public: see docs/custom-policies.md.

`Floats`, `Ints` and `Bools` are NumPy arrays, whose axes are written as in [candidate, user]. A `State` is a
dict of arrays with the user on the last axis. A `Noise` is a function that gives `n` fresh numbers for each
user, uniform on (0, 1), as [n, user]. The examples assume `import numpy as np`.
"""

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
