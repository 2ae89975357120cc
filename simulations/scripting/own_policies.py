"""Policies whose code the caller hands over, in place of a name."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

from policies.algorithms.algorithm import FixedRule, Learner


class UserPolicy(Protocol):
    """What one user's object must do. The dictionaries are those of a score request."""

    def choose(self, context: dict[str, Any], candidates: list[dict[str, Any]], /) -> str:
        """The `id` of one of the candidates."""

    def learn(self, context: dict[str, Any], candidate: dict[str, Any], reward: float, /) -> object:
        """Called once the user has reacted to `candidate`."""


@dataclass(frozen=True)
class PerUser:
    """A policy made of plain objects. `factory` is called once for each user, and must give a new one.

    >>> class First:
    ...     def choose(self, context, candidates):
    ...         return candidates[0]["id"]
    ...     def learn(self, context, candidate, reward):
    ...         pass
    >>> compare(["random", PerUser("first", First)]).summary["first"]["n_pulls"]
    100
    """

    name: str
    factory: Callable[[], UserPolicy]


@dataclass(frozen=True)
class Plugin:
    """A plug-in's algorithm that need not be installed. A learner reads `base` unless told otherwise.

    >>> from policies.algorithms.linucb import LinUCB
    >>> list(compare(["random", Plugin("bold", LinUCB(alpha=3), feature_set="crossed")]).summary)
    ['random', 'bold']
    """

    name: str
    algorithm: Learner | FixedRule
    _: KW_ONLY
    feature_set: str | None = None
    terms: Sequence[str] = ()


class PolicyError(Exception):
    """The caller's own code raised an error, which is the `__cause__`, or gave a wrong answer.

    >>> try:
    ...     compare([PerUser("mine", lambda: 1 / 0)])
    ... except PolicyError as error:
    ...     error.__cause__
    ZeroDivisionError('division by zero')
    """
