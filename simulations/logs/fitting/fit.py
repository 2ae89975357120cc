"""From a log to a scenario and its check."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oo_admin.errors import InvalidInput
from simulations.logs.fitting.caveats import caveats, of_features
from simulations.logs.fitting.declaration import declarable, declare
from simulations.logs.fitting.histories import histories_of, split_users
from simulations.logs.fitting.holdout_check import HoldoutCheck, check_scenario
from simulations.logs.fitting.mixture import CellCounts
from simulations.logs.fitting.personas import personas_of
from simulations.logs.fitting.records import FitCheck
from simulations.logs.fitting.requirements import REWARDS, why_not_fittable, without_gaps
from simulations.logs.fitting.screening import terms_to_try
from simulations.logs.fitting.search import MAX_PERSONAS, Search
from simulations.logs.fitting.tasks import fit_tasks, pool_of
from simulations.logs.fitting.user_features import with_user_features
from simulations.logs.importer.log import Log
from simulations.logs.later_effects import OF_A_FIT
from simulations.records.scenario import Scenario
from simulations.scenarios.validation import parse_scenario

_FEW_CHECKED = 100


@dataclass(frozen=True)
class Fit:
    scenario: Scenario
    check: FitCheck


def fit_scenario(
    log: Log, name: str, seed: int = 0, progress: Callable[[float], None] = lambda share: None
) -> Fit:
    """The same log and seed give the same fit. `progress` gets the share done, and may raise to stop."""
    log = without_gaps(log)
    if why := why_not_fittable(log):
        raise InvalidInput({"": why})
    log, left_out = declarable(log)
    random = np.random.default_rng(seed)
    fitting, choosing, checking = split_users(log, random)
    both = np.append(fitting, choosing)
    rows = histories_of(log, both).rows
    pool = pool_of(log, rows)
    declaration = declare(log, rows, pool)
    own = declaration.own
    fitted, checked = histories_of(log, both, own), histories_of(log, checking, own)

    terms, untried = terms_to_try(fitted, own)
    search, evidence = Search(len(terms.names), random, progress), CellCounts(fitted, terms)
    mixture, sizes = search.choose(
        *(CellCounts(histories_of(log, users, own), terms) for users in (fitting, choosing))
    )
    mixture = search.finish(mixture, evidence)
    personas = personas_of(mixture, evidence, own)
    scenario = parse_scenario(
        {
            "name": name,
            "description": f"Fitted to {len(fitted):,} logged decisions of {fitted.n_users:,} users.",
            "features": declaration.features,
            "actions": declaration.actions,
            "personas": with_user_features(personas, search.members(mixture, evidence), fitted, own),
            "tasks": () if declaration.actions else fit_tasks(pool),
            "rewards": REWARDS,
        }
    )

    check = check_scenario(scenario, checked, pool_of(log, checked.rows), fitted.n_users, random)
    notes = [*caveats(log, fitted, checked), *of_features(log, declaration, pool), *left_out, *untried]
    if len(mixture) == MAX_PERSONAS:
        notes.append(f"The search stops at {MAX_PERSONAS} personas. More might fit better.")
    notes.append(OF_A_FIT)
    progress(1.0)
    record = FitCheck(
        seed=seed,
        headline=_headline(check, checked.n_users),
        disagreements=check.disagreements,
        notes=tuple(notes),
        n_comparisons=check.n_comparisons,
        users_fitted=len(fitting),
        users_choosing=len(choosing),
        users_checked=len(checking),
        decisions_checked=len(checked),
        n_personas=len(mixture),
        sizes=tuple(sizes),
        panels=check.panels,
    )
    return Fit(scenario, record)


def _headline(check: HoldoutCheck, n_users: int) -> str:
    where = f"{check.n_comparisons} comparisons on {n_users:,} held-out users"
    if check.disagreements:
        return f"The scenario disagrees with the log in {len(check.disagreements)} of {where}."
    doubt = " With so few users, only a large gap would show." if n_users < _FEW_CHECKED else ""
    return f"The scenario matches the log, to within chance, in all {where}.{doubt}"
