"""A fitted mixture as personas, named and described by what moves their chance of doing a tip."""

from collections import Counter

import numpy as np
from scipy.special import expit

from oo_admin.figures import percent
from policies.algorithms.arrays import Floats
from simulations.logs.fitting.mixture import DONE, USUAL, CellCounts, Mixture
from simulations.records.scenario import TASK_TERMS, TERM_GRID, TERMS, TIME_TERMS, Persona, Preferences
from simulations.stats.verdict import listed

_TASKS = {"priority": "urgent", "overdue": "overdue", "age": "old", "fresh": "new"}
_TIMES = {"morning": "in the morning", "evening": "in the evening", "weekend": "at weekends"}
# Worth a word: this much log-odds for one standard deviation of a term, or for a product, in all.
_NOTABLE, _NOTABLE_PRODUCT = 0.15, 1.0


def personas_of(mixture: Mixture, evidence: CellCounts) -> tuple[Persona, ...]:
    personas = []
    seen: Counter[str] = Counter()
    for index, share in enumerate(mixture.shares):
        done, snooze, dwell = mixture.coefficients[:, index]
        name, description = _name_and_description(mixture.coefficients[DONE, index], evidence)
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
                    done=_named(done), snooze=_named(snooze), dwell=_named(np.append(0, dwell[1:]))
                ),
            )
        )
    return tuple(personas)


def _named(coefficients: Floats) -> dict[str, float]:
    return {term: value for term, value in zip(TERMS, coefficients.round(2).tolist(), strict=True) if value}


def _name_and_description(done: Floats, evidence: CellCounts) -> tuple[str, str]:
    """A name and a description. A term's effect is averaged over the log's tips, products included."""
    weights = evidence.decisions / evidence.n_decisions
    means = weights @ evidence.terms
    deviations = dict(zip(TERMS, np.sqrt(weights @ (evidence.terms - means) ** 2), strict=True))
    grid, means = done.reshape(len(TERM_GRID), -1), means.reshape(len(TERM_GRID), -1)
    slopes = zip((*TASK_TERMS, *TIME_TERMS), (*means[:, 0] @ grid[:, 1:], *grid[1:] @ means[0]), strict=True)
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
    return (", ".join(traits) or f"does {percent(rate, 0)} of tips").capitalize(), " ".join(sentences)


def _trait(term: str, effect: float) -> str:
    if term in _TASKS:
        return f"{'likes' if effect > 0 else 'avoids'} {_TASKS[term]} tasks"
    return f"{'active' if effect > 0 else 'quiet'} {_TIMES[term]}"
