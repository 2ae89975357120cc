"""Whether a round's data belongs to an experiment, and whether it looks as planned. Nothing here fits."""

from collections.abc import Sequence

import numpy as np

from oo_admin.errors import InvalidInput
from oo_admin.figures import percent
from policies.algorithms.arrays import Bools, Floats
from simulations.experiments.core.columns import first_text, is_numeric
from simulations.experiments.core.data import CELLS, RoundData
from simulations.experiments.core.encoding import MAX_CATEGORIES, width
from simulations.experiments.core.leakage import Leak
from simulations.experiments.core.plan import Plan
from simulations.experiments.core.state import ExperimentState
from simulations.experiments.model.forest import most_visitors
from simulations.experiments.model.sample import LARGEST_OUTCOME

# A count this many standard deviations off is luck about once in 15,000 times.
_DEVIATIONS = 4
# A fixed split is checked once, not round after round, so it gets the customary one in 1,000.
_DEVIATIONS_OF_A_SPLIT = 3.29
_SIZE_TOLERANCE = 0.10
# Visitors times features. A fit holds several copies of them.
MOST_COVARIATE_VALUES = 10_000_000


def check_round(state: ExperimentState, earlier: Sequence[RoundData], data: RoundData) -> None:
    settings = state.settings
    state.require_next_round()
    for field, what in (("experiment_id", "experiment"), ("metric", "metric")):
        theirs, ours = getattr(data, field), getattr(settings, field)
        if theirs != ours:
            raise InvalidInput({field: f"This data is for the {what} '{theirs}', not '{ours}'."})
    if set(data.propensities) != set(settings.treatments):
        raise InvalidInput({"propensities": f"Must be given for exactly {', '.join(settings.treatments)}."})
    if earlier and (earlier[0].truth is None) != (data.truth is None):
        raise InvalidInput({"truth": "Must be given in every round or in none."})
    for before in earlier:
        seen = set(before.visitor_ids)
        if (again := next((each for each in data.visitor_ids if each in seen), None)) is not None:
            raise InvalidInput({"visitor_ids": f"Visitor '{again}' was already in an earlier round."})
        _check_numbers_stay_numbers(before, data)
    if (too_large := abs(data.outcome) > LARGEST_OUTCOME).any():
        visitor = data.visitor_ids[too_large.argmax()]
        raise InvalidInput({"outcome": f"Visitor '{visitor}' has an outcome beyond ±{LARGEST_OUTCOME:,.0f}."})
    rounds = (*earlier, data)
    check_capacity(sum(map(len, rounds)), len(settings.treatments), _n_features(rounds))
    served = {name for each in rounds for name in set(each.treatment)}
    for name in settings.treatments:
        if name not in served:
            raise InvalidInput({"treatment": f"No visitor was given '{name}', so it cannot be compared."})


def check_capacity(n_visitors: int, n_treatments: int, n_features: int) -> None:
    if n_visitors > (most := most_visitors(n_treatments)):
        raise InvalidInput(
            {"visitor_ids": f"This experiment can hold {most:,} visitors, not {n_visitors:,}."}
        )
    if n_visitors * n_features > MOST_COVARIATE_VALUES:
        room = f"{n_visitors:,} visitors leave room for {MOST_COVARIATE_VALUES // n_visitors:,} covariates"
        counted = f"One with categories counts once for each, up to {MAX_CATEGORIES}"
        raise InvalidInput({"covariates": f"{room}, not {n_features:,}. {counted}. Leave some out."})


def _n_features(rounds: Sequence[RoundData]) -> int:
    names = {name for data in rounds for name in data.covariates}
    return sum(
        max(width(data.covariates[name]) for data in rounds if name in data.covariates) for name in names
    )


def _check_numbers_stay_numbers(before: RoundData, data: RoundData) -> None:
    """Codes 1 and 2 may be joined by "3+". But one stray word must not turn ages into categories."""
    for name, column in data.covariates.items():
        old = before.covariates.get(name)
        was_measure = old is not None and is_numeric(old) and len(np.unique(old)) > MAX_CATEGORIES
        if was_measure and (text := first_text(column)) is not None:
            raise InvalidInput(
                {name: f"This covariate held numbers in earlier rounds, and now has '{text}'."}
            )


def misfits(plan: Plan, data: RoundData) -> list[str]:
    """A sentence for each count that luck cannot explain."""
    found = []
    if plan.n_visitors and abs(len(data) - plan.n_visitors) > _SIZE_TOLERANCE * plan.n_visitors:
        found.append(f"The round has {len(data):,} visitors, where the plan asked for {plan.n_visitors:,}.")
    for cell in () if _is_split(data) else CELLS:
        chances = np.full(len(data), plan.cells[cell])
        if counts := _count_far_from_expected(data.cell == cell, chances):
            found.append(f"The {cell.title()} cell has {counts[0]}, where the plan expects {counts[1]}.")
    return [*found, *_own_misfits(data, plan.treatments[0])]


def _own_misfits(data: RoundData, control: str) -> list[str]:
    """Where the data is at odds with itself, whatever plan it ran under."""
    found = []
    if strays := int(((data.cell == "control") & (data.treatment != control)).sum()):
        found.append(f"{strays:,} of the Control cell's visitors did not get '{control}'.")
    return [*found, *_miscounts(data)]


def contradictions(rounds: Sequence[RoundData], leaks: Sequence[Leak]) -> tuple[str, ...]:
    """Signs that visitors were not assigned as declared. While there is one, no lift can be trusted."""
    found = []
    for number, data in enumerate(rounds, start=1):
        if miscount := next(iter(_miscounts(data)), None):
            when = f"In round {number}, " if len(rounds) > 1 else ""
            causes = "Either the stated chances are wrong, or some visitors are missing from the results."
            found.append(f"{when}{miscount} {causes}")
    return (*found, *(leak.doubt for leak in leaks if leak.may_confound))


def _is_split(data: RoundData) -> bool:
    """Whether it is an ordinary A/B test: one cell, and the same chances for everyone."""
    return bool((data.cell == "explore").all()) and not any(map(np.ptp, data.propensities.values()))


def _miscounts(data: RoundData) -> list[str]:
    is_split = _is_split(data)
    deviations = _DEVIATIONS_OF_A_SPLIT if is_split else _DEVIATIONS
    total, found = np.sum(list(data.propensities.values()), axis=0), []
    for name, chances in data.propensities.items():
        if counts := _count_far_from_expected(data.treatment == name, chances / total, deviations):
            claim = (
                f"a split that gives it {percent(chances[0])} expects"
                if is_split
                else "its propensities expect"
            )
            found.append(f"'{name}' went to {counts[0]}, where {claim} {counts[1]}.")
    return found


def _count_far_from_expected(
    happened: Bools, chances: Floats, deviations: float = _DEVIATIONS
) -> tuple[str, str] | None:
    """The count and what was expected, in words, if they are too far apart."""
    count, expected = int(happened.sum()), float(chances.sum())
    deviation = float(np.sqrt((chances * (1 - chances)).sum()))
    # Small counts have a longer tail than the normal curve, which the 2 allows for.
    if abs(count - expected) <= (deviations * deviation + 2 if deviation else 0):
        return None
    return f"{count:,} visitor{'' if count == 1 else 's'}", f"about {expected:,.0f}" if expected else "none"
