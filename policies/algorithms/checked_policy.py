"""A plug-in's policy, with all that it returns checked before the engine or serving relies on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from policies.algorithms.arrays import Bools, Floats, Ints, at
from policies.algorithms.installed import PluginError
from policies.algorithms.interface import Choice, Noise, Policy, State
from policies.algorithms.situation import Situation

# For each field of a choice, the kinds of numpy type that it may have, and those in words.
_KINDS = {
    "position": ("iu", "integers"),
    "score": ("iuf", "numbers"),
    "propensity": ("iuf", "numbers"),
    "ok": ("b", "booleans"),
}


class CheckedPolicy:
    """Every method raises `PluginError`."""

    def __init__(self, policy: Policy, algorithm: str) -> None:
        self._policy = policy
        self._algorithm = algorithm

    def start(self, n_users: int) -> State:
        with self._calling("start"):
            state = self._policy.start(n_users)
            if not isinstance(state, dict) or not all(
                isinstance(each, np.ndarray) and each.shape[-1:] == (n_users,) for each in state.values()
            ):
                raise PluginError("it must return a dict of arrays, each with the user on its last axis")
        return state

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        with self._calling("choose"):
            choice = self._policy.choose(state, _read_only_situation(situation), _read_only(eligible), noise)
            return _checked(choice, eligible)

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        with self._calling("learn"):
            learned = self._policy.learn(
                state, _read_only_situation(situation), *map(_read_only, (position, reward, ok))
            )
            _check_array("the result", learned, len(ok), *_KINDS["ok"])
        return learned & ok

    @contextmanager
    def _calling(self, method: str) -> Iterator[None]:
        where = f"The algorithm '{self._algorithm}' failed in {method}()"
        try:
            yield
        except PluginError as error:
            raise PluginError(f"{where}: {error}.") from None
        except Exception as error:
            raise PluginError(f"{where}: it raised {type(error).__name__}: {error}.") from error


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    """The other policies of a run are given the same arrays."""
    view = array.view()
    view.flags.writeable = False
    return view


def _read_only_situation(situation: Situation) -> Situation:
    values = {field.name: getattr(situation, field.name) for field in fields(situation)}
    values |= {name: _read_only(each) for name, each in values.items() if isinstance(each, np.ndarray)}
    values["features"] = {name: _read_only(each) for name, each in situation.features.items()}
    values["levels"] = dict(situation.levels)
    return Situation(**values)


def _check_array(what: str, array: object, n_users: int, kinds: str, in_words: str) -> None:
    if not (isinstance(array, np.ndarray) and array.shape == (n_users,) and array.dtype.kind in kinds):
        raise PluginError(f"{what} must be an array of {in_words}, one for each user")


def _checked(choice: object, eligible: Bools) -> Choice:
    n_candidates, n_users = eligible.shape
    if not isinstance(choice, Choice):
        raise PluginError(f"it must return a Choice, not {type(choice).__name__}")
    for name, expected in _KINDS.items():
        _check_array(name, getattr(choice, name), n_users, *expected)
    position = np.where(choice.ok, choice.position.astype(np.intp), eligible.argmax(axis=0))
    if ((position < 0) | (position >= n_candidates)).any() or not at(eligible, position).all():
        raise PluginError("position must be that of an eligible candidate")
    if not np.isfinite(choice.score[choice.ok]).all():
        raise PluginError("score must be finite")
    propensity = choice.propensity[choice.ok]
    # A sum of probabilities can pass 1 by rounding.
    if ((propensity <= 0) | (propensity > 1 + 1e-9)).any():
        raise PluginError("propensity must be above 0 and at most 1, or NaN where it is not known")
    return Choice(position, choice.score.astype(float), np.minimum(choice.propensity, 1.0), choice.ok.copy())
