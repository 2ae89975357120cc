"""The public modules: their names, their parameters and the attributes that their pages list."""

import dataclasses
import inspect
import warnings

import numpy as np

import simulations
from policies import plugin
from simulations.experiments import sequential
from tests.release.pins import requires
from tests.release.surface.files import fields

# The attributes that the docs list. A dot leads into the attribute's value, or into its first item.
PLUGIN_ATTRIBUTES = {
    "Choice": "position score propensity ok",
    "Features": "dot values",
    "FixedRule": "choose reads",
    "Learner": "start choose learn",
    "Situation": "hour weekday priority overdue age_days value has_level",
}
EXPERIMENT_ATTRIBUTES = {
    "Calibration": "model_dump_json model_validate_json",
    "GraduationRule": "max_expected_loss min_p_positive min_lift min_p_above sustained_rounds",
    "InvalidInput": "problems",
    "Plan": "treatments cells explore segments.conditions segments.shares n_visitors seed",
    "Schedule": "fixed geometric",
    "SequentialExperiment": """
        __iter__ __next__ advance run_to_completion history latest current_round_idx next_recommendation
        graduation_candidates has_graduation_candidate has_credible_segments dropped_treatments summary
        confidence effects.rows cap_outcomes""",
    "assignment": "cell treatment propensities observed",
    "candidate": """
        treatment rule share stability lift.value lift.low lift.high expected_loss p_positive p_above
        sustained_rounds observed.value observed.low observed.high""",
    "report": """
        round_index n_visitors plan cells.cell cells.mean cells.lift lifts.treatment lifts.total.value
        lifts.total.low lifts.total.high lifts.from_chance.value lifts.from_size.value segments.rule
        segments.share segments.stability segments.best segments.shares segments.lifts candidates warnings
        truth.rmse truth.coverage truth.best_share truth.oracle_gap truth.gain_over_uniform
        covariates outliers lifts.observed.value lifts.model.value lifts.disagrees segments.lifts.not_yet""",
    "not_yet": "blocked_by reason more_visitors outlook",
    "outliers": """
        count rows.visitor_id rows.round rows.treatment rows.value lifts_without suggested_cap""",
}
SCRIPTING_ATTRIBUTES = {
    "Analysis": "warnings to_dict summary effects",
    "Evaluation": "warnings to_dict outcome sentence",
    "InvalidInput": "problems",
    "StudyResult": "verdict summary to_dict events figures",
}


def plugin_api(folder):
    yield from _names(plugin, called=["Choice", "greedy"])
    yield from _attributes(PLUGIN_ATTRIBUTES, vars(plugin))
    for base in (plugin.FixedRule, plugin.Learner):
        yield requires(f"a subclass of {base.__name__}", base.__abstractmethods__)


def experiment_api(folder):
    called = ["GraduationRule", "RoundData", "assign", "calibrate", "sequential_experiment"]
    yield from _names(sequential, called)
    experiment = sequential.sequential_experiment(
        generator=_visit,
        schedule=[200, 100],
        treatments=["old", "new"],
        graduation_rule=sequential.GraduationRule(sustained_rounds=1),
        forest="small",
    )
    with warnings.catch_warnings(action="ignore", category=sequential.UncalibratedWarning):
        report, doubtful = experiment.advance(), experiment.advance()
    examples = {
        "GraduationRule": sequential.GraduationRule(),
        "InvalidInput": sequential.InvalidInput({"seed": "Too large."}),
        "Plan": experiment.next_recommendation,
        "SequentialExperiment": experiment,
        "assignment": sequential.assign(report.plan, ["ada"], {}),
        "candidate": report.candidates[0],
        "report": report,
        "not_yet": doubtful.segments[0].lifts[0].not_yet,
        "outliers": doubtful.outliers,
    }
    yield from _attributes(EXPERIMENT_ATTRIBUTES, vars(sequential) | examples)


def _visit(round_index, plan):
    number = np.arange(plan.n_visitors)
    visitors = sequential.assign(plan, [f"{'vw'[round_index]}{each}" for each in number], {"age": number % 7})
    chance = {"old": np.full(len(number), 0.2), "new": np.full(len(number), 0.8)}
    bought = number % 5 < np.where(visitors.treatment == "new", 4, 1)
    # One extreme outcome in the second round, which leaves the treatment no candidate there.
    outcomes = np.where((number == 0) & (round_index == 1), 1e6, bought)
    return visitors.observed(outcomes, truth=chance)


def scripting_api(folder):
    yield from _names(simulations, ["PerUser", "Plugin", "analyze_experiment", "compare", "evaluate_log"])
    calls = {}

    class First:
        def choose(self, context, candidates):
            calls["choose"] = {"context": context, "candidates": candidates}
            return candidates[0]["id"]

        def learn(self, context, candidate, reward):
            calls["learn"] = {"context": context, "candidate": candidate, "reward": reward}

    study = simulations.compare(["random", simulations.PerUser("first", First)], n_rounds=2)
    yield from fields(calls, "a user's object", keyed={})
    yield from (f"StudyResult.to_dict() has {key}" for key in study.to_dict())
    yield from (f"StudyResult.events() has {column}" for column in study.events().column_names)
    yield from (f"StudyResult.figures() has {name}" for name in study.figures())
    remembering = simulations.compare(scenario="backlog", n_rounds=2)
    yield from (f"where users remember, figures() has {name}" for name in remembering.figures())

    table = {"arm": ["old", "new"] * 20, "sales": [0, 1, 1, 0, 1] * 8, "p": [0.5] * 40}
    columns = {"control": "old", "treatment": "arm", "outcome": "sales", "split": "equal"}
    examples = {
        "Analysis": simulations.analyze_experiment(table, **columns),
        "Evaluation": simulations.evaluate_log(table, action="arm", reward="sales", propensity="p"),
        "InvalidInput": simulations.InvalidInput({"seed": "Too large."}),
        "StudyResult": study,
    }
    yield from _attributes(SCRIPTING_ATTRIBUTES, examples)
    yield from (f"Analysis.effects() has {column}" for column in examples["Analysis"].effects().column_names)


def _names(module, called):
    yield from (name for name in module.__all__ if hasattr(module, name))
    for name in called:
        yield from _parameters(name, getattr(module, name))


def _attributes(listed, owners):
    for owner, paths in listed.items():
        for path in paths.split():
            value = owners[owner]
            if dataclasses.is_dataclass(value) and path in value.__dataclass_fields__:
                yield f"{owner}.{path}"
                continue
            for name in path.split("."):
                value = getattr(value[0] if isinstance(value, list | tuple) else value, name)
            yield f"{owner}.{path}"
            if inspect.isroutine(value) and not value.__module__.startswith("pydantic"):
                yield from _parameters(f"{owner}.{path}", value)


def _parameters(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters, start=1):
        if each.kind != each.POSITIONAL_ONLY:
            yield f"{name}() takes {each.name}"
        if each.kind != each.KEYWORD_ONLY:
            yield f"{name}() takes {each.name} in position {position}"
        if each.default is None or isinstance(each.default, str | int | float):
            yield f"{name}() takes {each.name}, by default {each.default!r}"
    yield requires(f"{name}()", [each.name for each in parameters if each.default is each.empty])
