"""The features that a fitted scenario declares, and its catalogue if the log has one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oo_admin.errors import InvalidInput
from oo_admin.figures import percent
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.feature_list import (
    ACTION,
    DEFAULT_FEATURES,
    MAX_FEATURES,
    MAX_LEVELS,
    MAX_NUMBER,
    Feature,
    Value,
    name_problem,
    text_problem,
)
from simulations.logs.catalogue import catalogue_rows
from simulations.logs.features import LogFeatures, gaps_in, is_yes_or_no, numbers_of
from simulations.logs.fitting.requirements import why_not_fittable
from simulations.logs.fitting.tasks import TaskPool
from simulations.logs.importer.log import Categories, Column, Log, rows_of
from simulations.records.catalogue import CatalogueAction, action_feature

# A feature that more of the decisions lack is left out. Otherwise those decisions are.
MOST_GAPS = 0.05


@dataclass(frozen=True)
class Declaration:
    features: Mapping[str, Feature] = field(default_factory=dict)
    actions: tuple[CatalogueAction, ...] = ()

    @property
    def own(self) -> dict[str, Feature]:
        """All but the default ones."""
        return {**({ACTION: action_feature(self.actions)} if self.actions else {}), **self.features}


def declarable(log: Log) -> tuple[Log, list[str]]:
    """With only the features that a scenario can declare, and no gap in them, and notes on the rest."""
    context = {name: log.context[header] for name, header in log.context_headers.items()}
    of_action = dict(log.action_features)
    if log.tip is None and log.action and ACTION not in of_action and len(log.action.labels) <= MAX_LEVELS:
        of_action[ACTION] = log.action
    kept, notes = dict[str, Column](), []
    lacking = np.zeros(len(log), bool)
    for name, column in [*of_action.items(), *context.items()]:
        why, gaps = why_not_declarable(name, column, kept), gaps_in(column)
        if not why and gaps.any():
            rest = ~(lacking | gaps)
            if (~rest).mean() > MOST_GAPS or why_not_fittable(log.take(rest)):
                why = f"{percent(gaps.mean())} of the decisions lack it"
        if why:
            notes.append(f"The feature '{name}' is left out of the scenario: {why}.")
        else:
            kept[name], lacking = column, lacking | gaps
    of_action = {name: column for name, column in of_action.items() if kept.get(name) is column}
    if log.tip is None and not of_action:
        opening = "A scenario cannot be fitted to this log, since nothing tells its actions apart."
        raise InvalidInput({"": " ".join([opening, *notes])})
    headers = {name: log.context_headers[name] for name in kept if name not in of_action}
    log = replace(log, action_features=of_action, context_headers=headers)
    if lacking.any():
        notes.append(f"The fit leaves out {lacking.sum():,} of {len(log):,} decisions, which lack a feature.")
        log = log.take(~lacking)
    return log, notes


def why_not_declarable(name: str, column: Column, kept: Mapping[str, Column]) -> str | None:
    if name in DEFAULT_FEATURES:
        return "a fit takes the hour only if all decisions have it, and priority, overdue and age together"
    if problem := name_problem(name):
        return problem
    if name.casefold() in map(str.casefold, kept):
        return "another feature has that name"
    if len(kept) == MAX_FEATURES:
        return f"a scenario declares at most {MAX_FEATURES}"
    values = np.unique(numbers_of(column)[~gaps_in(column)]).astype(float)
    if len(values) < 2 or np.ptp(values) < 1e-8 * max(1, np.abs(values).max()):
        return "it does not vary"
    if not isinstance(column, Categories):
        return "its numbers are too large" if np.abs(values).max() > MAX_NUMBER else None
    if len(values) > MAX_LEVELS:
        return f"it has {len(values):,} levels, and a category at most {MAX_LEVELS}"
    problem = next(filter(None, (text_problem(column.labels[int(code)]) for code in values)), None)
    return problem and f"each level {problem}"


def declare(log: Log, rows: Ints, pool: TaskPool) -> Declaration:
    """`log` is `declarable`. Ranges and levels are those of all of it, and shares those of `rows`."""
    assert log.user is not None
    names = log.action_features.get(ACTION)
    first = catalogue_rows(log, names) if isinstance(names, Categories) else None
    features = dict(_of_context(log, rows))
    for name, column in log.action_features.items():
        if first is None or name != ACTION:
            shown = distribution(column, pool.features[name], pool.weight)
            features[name] = Feature(of="task", **shown)
    if first is None:
        return Declaration(features)
    actions = []
    for row in first:
        values = {name: _value(each, row, features.get(name)) for name, each in log.action_features.items()}
        actions.append(CatalogueAction(name=str(values.pop(ACTION)), features=values))
    return Declaration(features, tuple(actions))


def _of_context(log: Log, rows: Ints) -> Iterator[tuple[str, Feature]]:
    """One that never changes for anybody is the user's, and every user then counts once."""
    assert log.user is not None
    _, first, user = np.unique(log.user.codes, return_index=True, return_inverse=True)
    source, one_each = LogFeatures.of_chosen(log), np.intersect1d(first, rows)
    for name in log.context_headers:
        values = numbers_of(column := source.context[name])
        stays = len(first) < len(log) and np.array_equal(values, values[first][user])
        among = one_each if stays and len(one_each) else rows
        shown = distribution(column, rows_of(column, among), np.ones(len(among)))
        yield name, Feature(of="user" if stays else "context", **shown)


def distribution(whole: Column, sample: Column, weight: Floats) -> dict[str, Any]:
    """The fields of a `Distribution` that covers `whole`, with the shares of `sample`."""
    known = ~gaps_in(sample)
    values, weight = numbers_of(sample)[known], weight[known] / weight[known].sum()
    if isinstance(whole, Categories):
        shares = np.bincount(values.astype(int), weight, len(whole.labels))
        return {"levels": {whole.labels[code]: round(shares[code], 4) for code in np.unique(whole.codes)}}
    if is_yes_or_no(whole) and is_yes_or_no(sample):
        return {"share": round(float(weight @ values), 4)}
    both = np.append(numbers_of(whole), values.clip(-MAX_NUMBER, MAX_NUMBER))
    return {"low": float(both.min()), "high": float(both.max())}


def _value(column: Column, row: int, feature: Feature | None) -> Value:
    if isinstance(column, Categories):
        return column.labels[int(column.codes[row])]
    number = float(numbers_of(column)[row])
    return bool(number) if feature and feature.kind == "flag" else number
