"""A log made ready for a registered policy, or a refusal that names the feature at fault."""

from dataclasses import dataclass

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.algorithm import FixedRule
from policies.algorithms.arrays import Bools
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.feature_list import ACTION, Feature
from policies.serving.inputs import needs_of
from simulations.logs.catalogue import with_all_on_offer
from simulations.logs.evaluation.requirements import why_no_policy, why_not_a_target
from simulations.logs.features import NEVER_CHOSEN, LogFeatures
from simulations.logs.importer.log import Categories, Log

# Nobody can correct the serving log, so this share of its decisions may lack a feature.
_MOST_GAPS = 0.01


@dataclass(frozen=True)
class Playable:
    log: Log
    warnings: tuple[str, ...] = ()


def features_read(spec: PolicySpec, log: Log) -> dict[str, Feature]:
    """A plug-in rule that does not say what it reads is taken to do without a time that the log lacks."""
    reads, algorithm = spec.reads, spec.algorithm_class
    if algorithm and issubclass(algorithm, FixedRule) and algorithm.reads is FixedRule.reads:
        by_rules = {name for rule in spec.playbook for name in rule.reads}
        absent = {name for name in ("hour", "weekday") if getattr(log, name) is None} - by_rules
        return {name: feature for name, feature in reads.items() if name not in absent}
    return reads


def playable(spec: PolicySpec, log: Log) -> Playable:
    """Raises `InvalidInput`."""
    if reason := why_no_policy(log) or why_not_a_target(spec):
        raise InvalidInput({"": reason})
    warnings = []
    if log.candidates is None:
        log = with_all_on_offer(log)
        assert log.candidates is not None
        warnings.append(
            f"The log lists no candidates, so all {log.candidates.counts[0]} actions that it shows are taken "
            "to have been on offer at every decision."
        )
    source, needed = LogFeatures.of_candidates(log), features_read(spec, log)
    if reason := _why_unreadable(spec, source, needed):
        raise InvalidInput({"": reason})
    needed = {name: feature for name, feature in needs_of(spec).items() if name in needed}
    if gaps := source.gaps(needed):
        lacking = np.logical_or.reduce(list(gaps.values()))
        warnings.append(_left_out(spec, log, ", ".join(f"'{name}'" for name in gaps), lacking))
        log = log.take(~lacking)
        source = LogFeatures.of_candidates(log)
    return Playable(log, (*warnings, *source.surprises(needed)))


def _why_unreadable(spec: PolicySpec, source: LogFeatures, needed: dict[str, Feature]) -> str | None:
    times = [name for name in ("hour", "weekday") if name in needed and name not in source.context]
    if mismatch := source.mismatch({name: each for name, each in needed.items() if name not in times}):
        return f"{spec.name} needs {mismatch}"
    if times:
        return f"{spec.name} looks at the {times[0]}, and this log has neither {times[0]}s nor times."
    ids = source.tasks.get(ACTION)
    if ACTION in needed and isinstance(ids, Categories) and NEVER_CHOSEN in ids.labels:
        unseen = [level for level in needed[ACTION].level_names if level not in ids.labels]
        if named := [level for level in unseen if any(f"{ACTION}={level}" in term for term in spec.terms)]:
            return f"{spec.name} weighs the action '{named[0]}', which no decision in this log chose."
    return None


def _left_out(spec: PolicySpec, log: Log, names: str, lacking: Bools) -> str:
    """The warning, if so many decisions may be left out."""
    where = f"is missing or of another kind in {lacking.sum():,} of {len(log):,} decisions"
    if log.logger is None or log.time is None:
        advice = f"The first is decision {lacking.argmax() + 1:,} of the file. Fill it in, or remove them."
    elif lacking.mean() > _MOST_GAPS:
        last = log.time[lacking].max().astype("M8[D]")
        advice = f"The last was on {last}, in UTC. Take the serving log again from a later day."
    else:
        return f"Left out: the decisions in which {spec.name} lacks a feature. {names} {where}."
    raise InvalidInput({"": f"{spec.name} needs {names}, which {where}. {advice}"})
