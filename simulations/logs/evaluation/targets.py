"""What each kind of target would have done at a log's decisions."""

from dataclasses import dataclass, replace

import numpy as np

from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.figures import number, percent
from policies.algorithms.algorithm import FixedRule
from policies.algorithms.arrays import Floats, Ints
from policies.algorithms.catalog import PolicySpec
from policies.algorithms.installed import PluginError
from simulations.logs.evaluation import experience
from simulations.logs.evaluation.kinds import Kinds, of_actions, of_candidates
from simulations.logs.evaluation.propensities import rounding
from simulations.logs.evaluation.records import Replay, Target
from simulations.logs.evaluation.replay import PolicyReplay, Progress
from simulations.logs.importer.log import Log
from simulations.stats.off_policy import Handicap

MIN_KEPT_PER_USER = 5
_NO_MODEL = "The direct method and doubly robust are not given, since they need"


@dataclass(frozen=True)
class Behaviour:
    chance: Floats  # [decision]: the target's probability of the logged action
    kinds: Kinds | None  # None where its other probabilities are not known
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    n_actions: int | None = None  # for a uniform target in a log without candidates
    replay: Replay | None = None
    handicap: Handicap | None = None  # with a replay that kept a row
    follows_history: bool = False  # in place of a replay, it learned from every earlier row
    may_trail_by_history: bool = False  # the logger may have known the users before the log began


def learns(spec: PolicySpec) -> bool:
    """One whose algorithm is out of sight is taken to."""
    if not spec.is_local or spec.is_reference or spec.problem:
        return True
    return not isinstance(spec.configured_algorithm(), FixedRule)


def acts_as_logger(target: Target, behaviour: Behaviour, log: Log) -> bool:
    """Whether it gives every logged action its propensity. A column was rounded as the propensities were."""
    assert log.propensity is not None
    tolerance = rounding(log.propensity) if target.column is None else 1e-6 * log.propensity
    return bool((np.abs(behaviour.chance - log.propensity) <= tolerance).all())


def behaviour_of(
    target: Target, log: Log, user: Ints, generator: np.random.Generator, progress: Progress
) -> Behaviour:
    """For a registered policy, the log is one that `playable` gave."""
    if target.column is not None:
        return _column(target.column, log)
    if target.policy is None:
        return _uniform(target.actions, log)
    try:
        player = PolicyReplay(target.policy, log, generator)
        if not learns(target.policy):
            return _among_candidates(log, player.fixed(progress), target.policy)
        return _replayed(target.policy, log, player, user, progress)
    except PluginError as error:
        raise InvalidInput({"": str(error)}) from error


def _column(header: str, log: Log) -> Behaviour:
    if header not in log.extra:
        hint = did_you_mean(header, log.extra)
        raise InvalidInput({"": f"This log has no column of target probabilities named '{header}'.{hint}"})
    note = (
        f"{_NO_MODEL} the target's probability of every action, and the column has only the logged one's. "
        "For the same reason, an action that the logger never could take may show only as a low mean weight."
    )
    return Behaviour(log.extra[header], None, (note,))


def _uniform(given: int | None, log: Log) -> Behaviour:
    if log.candidates is not None:
        counts = log.candidates.counts
        if given and (other := counts[counts != given]).size:
            reason = f"This log lists each decision's candidates, and one has {other[0]:,}, not {given:,}."
            raise InvalidInput({"": f"{reason} Leave out the number of actions."})
        behaviour = _among_candidates(log, (1 / counts).repeat(counts))
        return replace(behaviour, notes=("The target picks evenly among each decision's candidates.",))
    if log.action is None:
        raise InvalidInput({"": "The uniform policy picks among actions, and this log does not name them."})

    _, logged = np.unique(log.action.codes, return_inverse=True)
    seen = int(logged.max()) + 1
    n_actions = given or seen
    chance = np.full(len(log), 1 / n_actions)
    if n_actions == seen:
        note = f"The target picks evenly among the {seen:,} actions that the log shows."
        return Behaviour(chance, of_actions(logged, seen), (note,), n_actions=seen)
    note = (
        f"The target picks evenly among {n_actions:,} actions, and the log shows {seen:,}. "
        f"{_NO_MODEL} to know which were on offer."
    )
    return Behaviour(chance, None, (note,), n_actions=n_actions)


def _among_candidates(log: Log, chances: Floats, spec: PolicySpec | None = None) -> Behaviour:
    assert log.candidates is not None
    return Behaviour(
        chances[log.candidates.chosen_index], of_candidates(log, chances, spec.reads if spec else {})
    )


def _replayed(spec: PolicySpec, log: Log, player: PolicyReplay, user: Ints, progress: Progress) -> Behaviour:
    warnings = []
    if log.user is None:
        user = np.zeros(len(log), int)
        warnings.append(
            f"{spec.name} keeps a model for each user. The log has no user ids, "
            "so it was replayed as if one person had been shown every tip."
        )
    if player.is_the_logger(user, progress):
        assert log.propensity is not None
        note = (
            f"Learning from every row, {spec.name} gives each logged action its logged propensity. "
            "It is the logger, so no replay or model is needed."
        )
        return Behaviour(log.propensity, None, (note,), tuple(warnings))
    chances, kept = player.replay(user, progress)
    n_users = int(user.max()) + 1
    if spec.prior and log.user and kept / n_users < MIN_KEPT_PER_USER:
        return _after_history(spec, log, player.after_history(user, progress), user)
    replay = Replay(rows_kept=kept, kept_per_user=kept / n_users, rows_per_user=len(log) / n_users)
    order = "the file's order, since the log has no times" if log.time is None else "time order"
    note = (
        f"{spec.name} learns, so each user's decisions were replayed in {order}. Replay kept {kept:,} of "
        f"{len(log):,} rows ({percent(kept / len(log))}) for it to learn from. The estimates are of its mean "
        f"reward from a cold start, over about {number(replay.kept_per_user, 1)} tips a user, not over the "
        f"{number(replay.rows_per_user, 1)} that the logger had. So they are compared with the logger's "
        "reward over as many of each user's first tips, corrected for any change of all rewards with time."
    )
    return replace(
        _among_candidates(log, chances, spec),
        notes=(note,),
        warnings=tuple(warnings),
        replay=replay,
        handicap=experience.handicap(log, user, kept / len(log)) if kept else None,
        may_trail_by_history=experience.may_have_head_start(log, user),
    )


def _after_history(spec: PolicySpec, log: Log, chances: Floats, user: Ints) -> Behaviour:
    note = (
        f"Replay would leave {spec.name} too little to learn from. So at each decision it has learned from "
        "all of that user's earlier ones, as it would on being promoted, and the estimates are of that one "
        "tip. They leave out what it would gain or lose by learning from its own picks."
    )
    return replace(
        _among_candidates(log, chances, spec),
        notes=(note,),
        follows_history=True,
        may_trail_by_history=experience.may_have_head_start(log, user),
    )
