"""A log of a few named actions, each of which always has the same features."""

from dataclasses import replace

import numpy as np

from policies.algorithms.arrays import Ints
from simulations.logs.features import numbers_of
from simulations.logs.importer.log import Candidates, Categories, Log, rows_of
from simulations.records.tasks import TITLE_SLOTS


def catalogue_rows(log: Log, names: Categories | None) -> Ints | None:
    """A decision that chose each of the actions, if they are a catalogue. `names` are [decision]."""
    if names is None or log.tip is not None or names.codes.min() < 0:
        return None
    _, first, action = np.unique(names.codes, return_index=True, return_inverse=True)
    if not 2 <= len(first) <= TITLE_SLOTS:
        return None
    values = map(numbers_of, log.action_features.values())
    return (
        first if all(np.array_equal(each, each[first][action], equal_nan=True) for each in values) else None
    )


def with_all_on_offer(log: Log) -> Log:
    """A catalogue's log with all its actions as every decision's candidates, if it lists none."""
    if log.candidates is not None or (first := catalogue_rows(log, log.action)) is None:
        return log
    assert log.action is not None
    actions, listed = log.action.codes[first], np.tile(first.astype(np.int32), len(log))
    candidates = Candidates(
        offsets=np.arange(len(log) + 1) * len(first),
        chosen=np.searchsorted(actions, log.action.codes),
        action=log.action.codes[listed],
        features={name: rows_of(column, listed) for name, column in log.action_features.items()},
    )
    return replace(log, candidates=candidates)
