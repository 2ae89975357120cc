"""Vowpal Wabbit and MABWiser on 8 candidates of 7 features. This runs in their own environment.

A decision is one predict and then one learn, from the reward of the candidate that was picked. Only that loop
is timed. Start-up, imports, making the model, the candidates and their rewards, and formatting or parsing
whatever can be prepared are not; there is no world or judge, and nothing is stored. Each keeps one model,
where we keep one for each user. Every way is timed in many short bursts, and the median counts. That favours
them: a burst's inputs stay in the processor's cache, and Vowpal Wabbit is slower over thousands of decisions.

Learning in bulk is left out (Vowpal Wabbit reading a labelled file, MABWiser fitting many rows in one call),
because there a pick cannot be rewarded and learnt from before the next. Parsed examples are not reused:
Vowpal Wabbit's binding can add a label to an example, but cannot take it off again.
"""

import json
import sys
from collections.abc import Callable
from importlib.metadata import version
from statistics import median
from timeit import timeit
from typing import Any

import numpy as np
import pylibvw
from mabwiser.mab import MAB, LearningPolicy
from numpy.typing import NDArray
from vowpalwabbit import Workspace

CANDIDATES, FEATURES = 8, 7
_BURST = 50
_VW_FLAGS = "--cb_explore_adf --quiet"

Floats = NDArray[np.float64]
# Given features [decision, candidate, feature] and rewards [decision, candidate], it returns what to time.
Way = Callable[[Floats, Floats], Callable[[], None]]


def vw_text(features: Floats, rewards: Floats) -> Callable[[], None]:
    model = Workspace(_VW_FLAGS)
    inputs = list(zip(_lines(features), _labels(rewards), strict=True))

    def decide() -> None:
        for lines, labels in inputs:
            chances = model.predict(lines)
            pick = chances.index(max(chances))
            lines[pick] = f"{labels[pick]} {lines[pick]}"
            model.learn(lines)

    return decide


def vw_parsed(features: Floats, rewards: Floats) -> Callable[[], None]:
    model = Workspace(_VW_FLAGS)
    inputs = list(zip(map(model.parse, _lines(features)), _labels(rewards), strict=True))

    def decide() -> None:
        for examples, labels in inputs:
            chances = model.predict(examples)
            pick = chances.index(max(chances))
            examples[pick].set_label_string(labels[pick])
            model.learn(examples)

    return decide


def vw_binding(features: Floats, rewards: Floats) -> Callable[[], None]:
    """It goes round the Python wrapper's checks, straight to the C++ binding."""
    model = Workspace(_VW_FLAGS)
    inputs = list(zip(map(model.parse, _lines(features)), _labels(rewards), strict=True))
    label_type = model.get_label_type().value
    set_label = pylibvw.example.set_label_string

    def decide() -> None:
        for examples, labels in inputs:
            model.predict_multi(examples)
            chances = examples[0].get_action_scores()
            pick = chances.index(max(chances))
            set_label(examples[pick], model, labels[pick], label_type)
            model.learn_multi(examples)

    return decide


def mabwiser_arms(features: Floats, rewards: Floats) -> Callable[[], None]:
    """Its arms have no features of their own, so the context is the first candidate's."""
    model = _linucb(CANDIDATES)
    inputs = list(zip(features[:, :1].copy(), rewards, strict=True))
    arms = np.arange(CANDIDATES)

    def decide() -> None:
        for context, outcomes in inputs:
            pick = model.predict(context)
            model.partial_fit(arms[pick : pick + 1], outcomes[pick : pick + 1], context)

    return decide


def mabwiser_rows(features: Floats, rewards: Floats) -> Callable[[], None]:
    model = _linucb(1)
    inputs = list(zip(features, rewards, strict=True))
    arm = np.zeros(1, dtype=int)

    def decide() -> None:
        for candidates, outcomes in inputs:
            scores = [row[0] for row in model.predict_expectations(candidates)]
            pick = scores.index(max(scores))
            model.partial_fit(arm, outcomes[pick : pick + 1], candidates[pick : pick + 1])

    return decide


def _lines(features: Floats) -> list[list[str]]:
    return [
        ["| " + " ".join(f"{index}:{value:.3f}" for index, value in enumerate(row)) for row in candidates]
        for candidates in features.tolist()
    ]


def _labels(rewards: Floats) -> list[list[str]]:
    """The pick is always the likeliest candidate, which saves drawing one, so its probability is 1."""
    return [[f"0:{-reward:.3f}:1" for reward in row] for row in rewards.tolist()]


def _linucb(n_arms: int) -> Any:
    model = MAB(list(range(n_arms)), LearningPolicy.LinUCB(alpha=1.0))
    model.fit(np.arange(n_arms), np.zeros(n_arms), np.zeros((n_arms, FEATURES)))
    return model


WAYS: dict[str, dict[str, Way]] = {
    "Vowpal Wabbit": {
        "text lines": vw_text,
        "examples parsed beforehand": vw_parsed,
        "examples parsed beforehand, through the C++ binding": vw_binding,
    },
    "MABWiser": {
        "an arm for each candidate": mabwiser_arms,
        "one arm and a row for each candidate": mabwiser_rows,
    },
}


def main(n_bursts: int, only: str | None = None) -> None:
    random = np.random.default_rng(0)
    features = random.random((_BURST, CANDIDATES, FEATURES))
    rewards = features @ random.normal(size=FEATURES) + random.normal(size=(_BURST, CANDIDATES))
    for rival, ways in WAYS.items():
        for name, way in ways.items():
            if only in (None, rival):
                seconds = median(timeit(way(features, rewards), number=1) for _ in range(n_bursts))
                print(json.dumps([rival, version(rival.replace(" ", "")), name, _BURST / seconds]))


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
