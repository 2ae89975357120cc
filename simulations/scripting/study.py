"""A run in the caller's process: the same shards, loop and statistics as in a worker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np

from oo_admin.errors import InvalidInput
from policies.algorithms.installed import PluginError
from simulations.engine.loop import Simulation
from simulations.engine.tally import tally
from simulations.records.config import JudgeSpec, RunConfig
from simulations.runs.config_caveats import config_caveats, with_caveats
from simulations.runs.freezing import RunRequest, check_size, frozen_config, most_simulated_users
from simulations.runs.result_fields import document_of
from simulations.runs.sharding import shards_of
from simulations.scripting.arguments import Policies, PolicyArgument, ScenarioArgument, scenario_from, under
from simulations.scripting.keywords import known_keywords
from simulations.scripting.own_policies import PolicyError
from simulations.scripting.progress import Progress, reporting
from simulations.scripting.results import StudyResult
from simulations.stats.summary import final_result


@known_keywords
def compare(
    policies: Sequence[PolicyArgument] | None = None,
    *,
    scenario: ScenarioArgument = "default",
    n_users: int | None = None,
    n_rounds: int | None = None,
    history_rounds: int | None = None,
    tasks_per_round: int | None = None,
    seed: int | None = None,
    min_effect: float | None = None,
    keep_events: bool = True,
    progress: Progress = True,
) -> StudyResult:
    """Compare policies on simulated users. What is left out has the default of `oo-admin simulate`.

    Args:
        policies: The first is the baseline. Each is a built-in name, an inline policy's dictionary, a file
            that the console exported, a plug-in's instance, a `Plugin` or a `PerUser`.
        scenario: A shipped scenario's name, a file or a dictionary.
        keep_events: False saves their memory, about 20 bytes a decision.
        progress: True shows a bar once the study has taken two seconds. A function gets the share done.

    Raises:
        InvalidInput: For a bad argument, before any work.
        PolicyError: If the caller's own code fails.

    >>> result = compare(["random", "oracle"], n_users=50, seed=1)
    >>> result.verdict["comparisons"]["oracle"]["outcome"]
    'better'
    """
    given = _policies(policies, scenario)
    fields = {
        "policies": None if policies is None else given.entries,
        "n_users": n_users,
        "n_rounds": n_rounds,
        "history_rounds": history_rounds,
        "tasks_per_round": tasks_per_round,
        "seed": seed,
        "min_effect": min_effect,
    }
    if truths := [name for name, value in fields.items() if isinstance(value, bool)]:
        raise InvalidInput(dict.fromkeys(truths, "Must be a number, not true or false."))
    request = RunRequest.checked(**{name: value for name, value in fields.items() if value is not None})
    config = frozen_config(request, given.scenario, given.find, JudgeSpec())
    check_size(config, most_simulated_users(config))
    with reporting(progress, "Simulating") as report:
        return _play(config, given, keep_events, report)


def _policies(policies: object, scenario: object) -> Policies:
    given = Policies(scenario_from(scenario))
    if isinstance(policies, str) or not isinstance(policies, Sequence | None):
        raise InvalidInput({"policies": "Must be a list, with the baseline first."})
    for index, each in enumerate(policies or ()):
        with under(f"policies.{index}"):
            given.add(each)
    return given


def _play(
    config: RunConfig, given: Policies, keep_events: bool, report: Callable[[float], object]
) -> StudyResult:
    started = datetime.now(UTC)
    sums, totals, batches = None, [], []
    for users in shards_of(config):
        with _blaming_own_code("before the first round"):
            simulation = Simulation.of(config, np.array(users), given.built(config.policy_names, users))
        while not simulation.finished:
            with _blaming_own_code(_in_round(simulation)):
                simulation.advance(1)
            report((users.start + simulation.progress * len(users)) / config.n_users)
        more, of_users = tally(simulation)
        sums = more if sums is None else sums + more
        totals.append(of_users)
        if keep_events:
            batches.append((users, simulation.events.to_parquet()))
    assert sums
    result = final_result(config, sums, totals)
    result = result.model_copy(
        update={"verdict": with_caveats(result.verdict, config, config_caveats(config))}
    )
    document = document_of(config, result, sums, started, datetime.now(UTC))
    return StudyResult(config, result, document, batches)


def _in_round(simulation: Simulation) -> str:
    round_ = simulation.rounds_done
    if round_ < 0:
        return f"in round {simulation.world.rounds_before(round_)} of the history"
    return f"in round {round_}"


@contextmanager
def _blaming_own_code(when: str) -> Iterator[None]:
    try:
        yield
    except PluginError as error:
        raise PolicyError(f"{error} This was {when}.") from error.__cause__
