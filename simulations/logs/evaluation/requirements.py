"""What a log and a target must have before one can be held against the other."""

from policies.algorithms.catalog import PolicySpec
from simulations.logs.catalogue import catalogue_rows
from simulations.logs.importer.log import Log
from simulations.logs.later_effects import why_not_replayable

# A propensity this near to 1 left no chance for any other action.
CERTAIN = 1 - 1e-9


def why_not_evaluable(log: Log) -> str | None:
    if log.propensity is None:
        return (
            "This log has no propensities, so it cannot evaluate a policy. Without the chance that the "
            "logger gave each action, a good action cannot be told from one that was shown at good moments. "
            "Fitting a scenario does not need them."
        )
    if log.propensity.min() >= CERTAIN:
        return (
            "Every propensity in this log is 1: the logger never could have taken another action, so the log "
            "says nothing about a policy that would. Log a policy that explores, such as ε-greedy."
        )
    return None


def why_no_policy(log: Log) -> str | None:
    """Why a registered policy cannot be this log's target."""
    if log.candidates is None and catalogue_rows(log, log.action) is None:
        return "A policy picks among candidates, and this log does not list each decision's."
    return None


def why_not_a_target(spec: PolicySpec) -> str | None:
    if not spec.is_local:
        return f"{spec.name} is a remote policy. Only one that runs in this process can be replayed."
    if spec.is_reference:
        return f"{spec.name} needs each user's true preferences, which no log has."
    return spec.problem or why_not_replayable(spec)
