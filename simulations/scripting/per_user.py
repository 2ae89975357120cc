"""One plain object for each user, behind the batch interface of policies."""

from collections.abc import Callable
from reprlib import repr as brief
from typing import Any

import numpy as np

from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.installed import PluginError
from policies.algorithms.interface import Choice, Noise, State
from policies.algorithms.request_values import context_of
from policies.algorithms.situation import Situation
from policies.remote.wire import score_body, tips_of
from simulations.records.event_rows import USER_PREFIX
from simulations.scripting.own_policies import UserPolicy

_RETURN_AN_ID = 'Return the id of a candidate, as in `return candidates[0]["id"]`'


class ObjectsPolicy:
    """Every method raises `PluginError`. The objects hold what is learned, so it cannot be saved."""

    def __init__(self, name: str, factory: Callable[[], UserPolicy], users: range) -> None:
        self._name, self._factory, self._users = name, factory, users
        self._objects: list[UserPolicy] = []

    def start(self, n_users: int) -> State:
        self._objects = [self._call(user, "its factory", self._factory) for user in range(n_users)]
        for user, each in enumerate(self._objects):
            if lacking := [name for name in ("choose", "learn") if not callable(getattr(each, name, None))]:
                problem = f"it gave {brief(each)}, which has no method {' or '.join(lacking)}"
                raise self._failure(user, "its factory", f"{problem}. Give the object both, even if empty")
        if len(set(map(id, self._objects))) < n_users:
            raise PluginError(
                f"The factory of {self._name} gave the same object for several users. The intervals hold "
                "only if users learn apart, so make a new one at each call, as in PerUser(name, MyClass)."
            )
        return {}

    def choose(self, state: State, situation: Situation, eligible: Bools, noise: Noise) -> Choice:
        n_users = len(self._objects)
        position = np.zeros(n_users, np.intp)
        for user in np.flatnonzero(situation.gets_a_tip).tolist():
            context, candidates = _request(situation, user)
            places = {one["id"]: place for place, one in enumerate(candidates) if eligible[place, user]}
            offered = [candidates[place] for place in places.values()]
            answer = self._call(user, "choose()", self._objects[user].choose, context, offered)
            if not isinstance(answer, str) or answer not in places:
                raise self._failure(user, "choose()", _wrong_answer(answer))
            position[user] = places[answer]
        return Choice(position, np.zeros(n_users), np.full(n_users, np.nan), np.ones(n_users, bool))

    def learn(self, state: State, situation: Situation, position: Ints, reward: Floats, ok: Bools) -> Bools:
        for user in np.flatnonzero(ok).tolist():
            context, candidates = _request(situation, user)
            shown = candidates[position[user]]
            self._call(user, "learn()", self._objects[user].learn, context, shown, float(reward[user]))
        return ok

    def _call(self, user: int, what: str, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            raise self._failure(user, what, f"it raised {type(error).__name__}: {error}") from error

    def _failure(self, user: int, what: str, problem: str) -> PluginError:
        return PluginError(
            f"{self._name} failed in {what} for user {USER_PREFIX}{self._users[user]}: {problem}."
        )


def _request(situation: Situation, user: int) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """New dictionaries at each call, so that the caller's code may keep or change them."""
    body = score_body("", context_of(situation, user), tips_of(situation, user))
    return body["context"], body["candidates"]


def _wrong_answer(answer: object) -> str:
    if isinstance(answer, dict) and "id" in answer:
        return 'it returned a whole candidate. Return its id, as in `return candidate["id"]`'
    if isinstance(answer, int | np.integer):
        return f'it returned the number {answer}. For a position, `return candidates[position]["id"]`'
    if isinstance(answer, str):
        return (
            f"it returned {brief(answer)}, which is not the id of a candidate of this round. {_RETURN_AN_ID}"
        )
    return f"it returned {brief(answer)}. {_RETURN_AN_ID}"
