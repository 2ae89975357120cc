"""A fitted mixture as personas, named and described by what moves their chance of doing a tip."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from oo_admin.figures import percent
from policies.algorithms.arrays import Floats
from policies.algorithms.feature_list import DEFAULT_FEATURES, Feature
from policies.algorithms.terms import parse_term
from simulations.logs.fitting.mixture import DONE, USUAL, CellCounts, Mixture
from simulations.records.scenario import TASK_TERMS, TERM_GRID, TERMS, TIME_TERMS, Persona, Preferences
from simulations.stats.verdict import listed

_TASKS = {"priority": "urgent", "overdue": "overdue", "age": "old", "fresh": "new"}
_TIMES = {"morning": "in the morning", "evening": "in the evening", "weekend": "at weekends"}
# Worth a word: this much log-odds for one standard deviation of a term, or for a product, in all.
_NOTABLE, _NOTABLE_PRODUCT = 0.15, 1.0
_MOST_OWN, _LONGEST_NAME = 4, 90


def personas_of(mixture: Mixture, evidence: CellCounts, own: Mapping[str, Feature]) -> tuple[Persona, ...]:
    personas = []
    seen: Counter[str] = Counter()
    for index, share in enumerate(mixture.shares):
        done, snooze, dwell = mixture.coefficients[:, index]
        name, description = _name_and_description(mixture.coefficients[DONE, index], evidence, own)
        seen[name] += 1
        median = np.clip(USUAL.dwell_median_seconds * np.exp(dwell[0]), 0.1, 36_000)
        personas.append(
            Persona(
                name=name if seen[name] == 1 else f"{name} ({seen[name]})",
                description=description,
                weight=round(share, 4),
                variation=round(mixture.variation[index], 2),
                dwell_median_seconds=round(median, 1),
                dwell_spread=round(mixture.spread[index], 2),
                preferences=Preferences(
                    done=_named(done, evidence),
                    snooze=_named(snooze, evidence),
                    dwell=_named(np.append(0, dwell[1:]), evidence),
                ),
            )
        )
    return tuple(personas)


def _named(coefficients: Floats, evidence: CellCounts) -> dict[str, float]:
    pairs = zip(evidence.names, coefficients.round(2).tolist(), strict=True)
    return {term: value for term, value in pairs if value}


def _name_and_description(done: Floats, evidence: CellCounts, own: Mapping[str, Feature]) -> tuple[str, str]:
    """A name and a description. A term's effect is averaged over the log's tips, products included."""
    weights = evidence.decisions / evidence.n_decisions
    means = weights @ evidence.terms
    spreads = np.sqrt(weights @ (evidence.terms - means) ** 2)
    deviations = dict.fromkeys(TERMS, 0.0) | dict(zip(evidence.names, spreads, strict=True))
    grid, usual = _on_grid(done, evidence), _on_grid(means, evidence)
    slopes = zip((*TASK_TERMS, *TIME_TERMS), (*usual[:, 0] @ grid[:, 1:], *grid[1:] @ usual[0]), strict=True)
    effects = {term: slope * deviations[term] for term, slope in slopes}
    notable = [term for term in effects if abs(effects[term]) >= _NOTABLE]
    notable.sort(key=lambda term: -abs(effects[term]))

    rate = float(weights @ expit(evidence.terms @ done))
    sentences = [f"Would do about {percent(rate, 0)} of the log's tips."]
    for sign, verb, amount in ((1, "Welcomes", "more"), (-1, "Avoids", "less")):
        terms = [term for term in notable if sign * effects[term] > 0]
        if tasks := [_TASKS[term] for term in terms if term in _TASKS]:
            sentences.append(f"{verb} {listed(tasks)} tasks.")
        if times := [_TIMES[term] for term in terms if term in _TIMES]:
            sentences.append(f"Does {amount} {listed(times)}.")

    traits = [_trait(term, effects[term]) for term in notable[:2]]
    if len(_TASKS.keys() & notable[:2]) == 2 and effects[notable[0]] * effects[notable[1]] > 0:
        traits = [f"{traits[0].removesuffix(' tasks')} and {_TASKS[notable[1]]} tasks"]
    row, column = np.unravel_index(np.abs(grid[1:, 1:]).argmax(), grid[1:, 1:].shape)
    if abs(product := grid[1 + row, 1 + column]) >= _NOTABLE_PRODUCT:
        task, time = _TASKS[TASK_TERMS[column]], _TIMES[TIME_TERMS[row]]
        sentences.append(f"Is {'more' if product > 0 else 'less'} drawn to {task} tasks {time}.")
        if abs(product) * deviations[TERM_GRID[1 + row][1 + column]] > max(map(abs, effects.values())):
            traits = [f"{'likes' if product > 0 else 'avoids'} {task} tasks {time}"]

    others = {term: each * deviations[term] for term, each in zip(evidence.names, done, strict=True)}
    ranked = sorted((term for term in others if term not in TERMS), key=lambda term: -abs(others[term]))
    for place, term in enumerate(term for term in ranked[:_MOST_OWN] if abs(others[term]) >= _NOTABLE):
        words = f"does {'more' if others[term] > 0 else 'less'} where {_condition(term, own)}"
        sentences.append(f"{_capitalised(words)}.")
        if place == 0 and abs(others[term]) > max(map(abs, effects.values())):
            traits = [words if len(words) <= _LONGEST_NAME else f"{words[: _LONGEST_NAME - 1]}…"]
    return _capitalised(", ".join(traits) or f"does {percent(rate, 0)} of tips"), " ".join(sentences)


def _on_grid(values: Floats, evidence: CellCounts) -> Floats:
    """In the shape of `TERM_GRID`, with 0 for a term that was not fitted."""
    by_name = dict(zip(evidence.names, values, strict=True))
    return np.array([[by_name.get(term, 0.0) for term in row] for row in TERM_GRID])


def _condition(term: str, own: Mapping[str, Feature]) -> str:
    parts = []
    for factor in parse_term(term, DEFAULT_FEATURES | dict(own)).factors:
        name, _, level = factor.name.partition("=")
        if name in own:
            parts.append(f"{name} is {level or ('yes' if own[name].kind == 'flag' else 'high')}")
        else:
            parts.append(f"the task is {_TASKS[name]}" if name in _TASKS else f"it is {_TIMES[name]}")
    return " and ".join(parts)


def _capitalised(text: str) -> str:
    """The rest may be users' text, and stays as it is."""
    return text[0].upper() + text[1:]


def _trait(term: str, effect: float) -> str:
    if term in _TASKS:
        return f"{'likes' if effect > 0 else 'avoids'} {_TASKS[term]} tasks"
    return f"{'active' if effect > 0 else 'quiet'} {_TIMES[term]}"
