"""Vowpal Wabbit's pooled `--cb_explore_adf`, trained on a log and then played. It has its own environment.

It reads the arrays that `benchmarks.training` wrote, and sees the same terms as our policy. One model serves
all users, and goes on learning as it plays. It prints the regret of each way, summed over users, by round.
"""

import json
import sys
from importlib.metadata import version
from typing import Any

import numpy as np
from vowpalwabbit import Workspace

# The second way also gives each user weights of their own, by crossing their id with the terms.
_WAYS = {"pooled": "", "pooled, with weights for each user": "-q ut -b 24"}


def _lines(user: str, candidates: Any) -> list[str]:
    terms = (
        " ".join(f"x{index}:{value:.4f}" for index, value in enumerate(row) if value) for row in candidates
    )
    return [f"shared |u {user}", *(f"|t {each}" for each in terms)]


def _learn(model: Workspace, lines: list[str], pick: int, reward: float, chance: float) -> None:
    lines[pick + 1] = f"0:{-reward:.4f}:{chance:.6f} {lines[pick + 1]}"
    model.learn(lines)


def _regrets(flags: str, arrays: dict[str, Any]) -> list[float]:
    model = Workspace(f"--cb_explore_adf --epsilon {arrays['epsilon']} --quiet {flags}")
    for at in np.ndindex(arrays["logged_picks"].shape):
        lines = _lines(f"old{at[1]}", arrays["logged_terms"][at].tolist())
        _learn(
            model, lines, *(arrays[f"logged_{name}"][at].item() for name in ("picks", "rewards", "chances"))
        )

    generator, regrets = np.random.default_rng(0), np.zeros(len(arrays["terms"]))
    for at in np.ndindex(arrays["terms"].shape[:2]):
        lines = _lines(f"new{at[1]}", arrays["terms"][at].tolist())
        chances = np.array(model.predict(lines))
        pick = int(generator.choice(len(chances), p=chances / chances.sum()))
        _learn(model, lines, pick, arrays["rewards"][at][pick], chances[pick])
        regrets[at[0]] += arrays["regrets"][at][pick]
    return regrets.tolist()


if __name__ == "__main__":
    with np.load(sys.argv[1]) as file:
        loaded = dict(file)
    for way, way_flags in _WAYS.items():
        print(json.dumps([f"Vowpal Wabbit {version('vowpalwabbit')}, {way}", _regrets(way_flags, loaded)]))
