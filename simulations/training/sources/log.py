"""An imported log."""

import re
from collections.abc import Iterator

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.feature_list import ACTION, DEFAULT_FEATURES, Feature
from policies.algorithms.memory import MEMORY_FEATURES
from policies.algorithms.origin import Origin
from simulations.logs.features import LogFeatures, gaps_in
from simulations.logs.fitting.declaration import distribution, why_not_declarable
from simulations.logs.importer.log import Column, Log, rows_of
from simulations.logs.situations import Situations
from simulations.training.fitting.inputs import Inputs
from simulations.training.fitting.sample import Sample
from simulations.training.sources import CHUNK, Progress

_SIMULATED_TIP = re.compile(r"u\d+-r\d+-t\d+")


def features_in(log: Log) -> tuple[dict[str, Feature], frozenset[str]]:
    """Those that a policy could read, with the levels and ranges that the log shows; and those with gaps."""
    source = LogFeatures.of_chosen(log)
    features, own = dict[str, Feature](), dict[str, Column]()
    for of_task, columns in (True, source.tasks), (False, source.context):
        for name, column in columns.items():
            if default := DEFAULT_FEATURES.get(name):
                features |= {} if source.mismatch({name: default}) else {name: default}
            # A task's id is no feature, though the name of a catalogue's action is.
            elif not (name == ACTION and log.tip) and not why_not_declarable(name, column, own):
                known = rows_of(column, has := ~gaps_in(column))
                shown = distribution(known, known, np.ones(has.sum()))
                features[name], own[name] = Feature(of="task" if of_task else "context", **shown), column
    return features, frozenset(source.gaps(features))


def left_out(n_lacking: int, n_read: int) -> Iterator[str]:
    if n_lacking:
        yield f"{n_lacking:,} of the {n_read:,} decisions read lack a feature, and were left out."


class LogSource:
    def __init__(self, log: Log) -> None:
        if log.cost_like_reward:
            problem = (
                f"The log's reward, '{log.cost_like_reward}', is named like a cost, and a policy seeks more "
                "of its reward. Import the log again, and say whether more is better."
            )
            raise InvalidInput({"log": problem})
        self._log = log
        self.features, self.patchy = features_in(log)
        self.remembered = {name: MEMORY_FEATURES[name] for name in log.memory or ()}

    def origin(self, description: str) -> Origin:
        tips = self._log.action.labels if self._log.action else ("",)
        return Origin(description=description, is_exported_run=all(map(_SIMULATED_TIP.fullmatch, tips)))

    def read(self, inputs: Inputs, sample: Sample, progress: Progress) -> list[str]:
        log, source = self._log, LogFeatures.of_chosen(self._log)
        memory = {name: each for name, each in (log.memory or {}).items() if name in inputs.remembered}
        source = LogFeatures({**source.context, **memory}, {**source.tasks, **memory})
        assert log.user, "A log without ids is refused before the job starts."
        usable = ~np.logical_or.reduce([np.zeros(len(log), bool), *source.gaps(inputs.reads).values()])
        counts = np.bincount(log.user.codes[usable], minlength=len(log.user.labels))
        rows = np.flatnonzero(usable & sample.meet(log.user.labels, counts)[log.user.codes])
        if log.time is not None:
            rows = rows[np.argsort(log.time[rows], kind="stable")]
        situations = Situations(source, inputs.reads)
        for start in range(0, len(rows), CHUNK):
            chunk = rows[start : start + CHUNK]
            users = [log.user.labels[code] for code in log.user.codes[chunk]]
            sample.add(users, inputs.values(situations.chosen(chunk)), log.reward[chunk])
            progress(start / len(rows))
        return [*log.warnings, *left_out(int((~usable).sum()), len(log))]
