import os
import re
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import pytest

from simulations.experiments import sequential
from simulations.experiments.core import step as steps
from simulations.experiments.sequential import Calibration, InvalidInput, Schedule, UncalibratedWarning
from tests.simulations.experiments.core.scripted import TREATMENTS, b_above, believing, changed, visit

ROOT = Path(__file__).parents[4]

pytestmark = pytest.mark.filterwarnings("ignore::simulations.experiments.sequential.UncalibratedWarning")


@pytest.fixture(autouse=True)
def scripted(monkeypatch, few_refits):
    monkeypatch.setattr(sequential, "step", partial(steps.step, fitter=b_above(0.5)))


def experiment(**arguments):
    defaults = {"generator": visit, "schedule": [200] * 3, "treatments": TREATMENTS}
    return sequential.sequential_experiment(**defaults | arguments)


def calibration(metric="outcome", n_treatments=3):
    return Calibration(metric=metric, n_treatments=n_treatments, n_experiments=1, nominal=[0.9], actual=[0.9])


def visible(running):
    return running.history, running.current_round_idx, running.next_recommendation, running.summary


@pytest.mark.parametrize(
    ("schedule", "sizes"),
    [
        (Schedule.fixed(100, n_rounds=2), [100, 100]),
        (Schedule.geometric(100, 1.5, n_rounds=3), [100, 150, 225]),
        ([120, 80], [120, 80]),
    ],
)
def test_iterating_runs_the_schedule(schedule, sizes):
    running = experiment(schedule=schedule)
    assert (running.latest, running.current_round_idx, running.confidence) == (None, 0, "low")
    assert [report.n_visitors for report in running] == sizes
    assert running.current_round_idx == len(sizes)
    with pytest.raises(InvalidInput, match="Every round"):
        running.advance()


def test_running_to_completion_stops_at_the_first_candidate():
    running = experiment(schedule=[1000] * 3)
    assert running.run_to_completion().run_to_completion() is running
    assert (running.current_round_idx, running.confidence) == (2, "high")
    assert running.dropped_treatments() == ["c"]
    assert running.has_credible_segments()
    assert not running.has_credible_segments(stability_threshold=1.01)


def test_running_to_completion_otherwise_stops_at_the_schedules_end(monkeypatch):
    monkeypatch.setattr(sequential, "step", partial(steps.step, fitter=believing(lambda x: (0, 0))))
    running = experiment().run_to_completion()
    assert (running.current_round_idx, running.has_graduation_candidate()) == (3, False)


def test_an_open_ended_schedule_advances_but_cannot_be_completed():
    running = experiment(schedule=Schedule.fixed(100))
    with pytest.raises(InvalidInput, match="open-ended"):
        running.run_to_completion()
    assert running.advance().round_index == 0


def test_cells_start_even_then_keep_their_floors_and_an_override_lasts_one_round():
    running = experiment(min_control_weight=0.2, min_explore_weight=0.1)
    assert running.advance().plan.cells == {"control": 0.5, "explore": 0.5, "optimized": 0}
    assert [each.cell for each in running.advance(cells={"optimized": 1}).cells] == ["optimized"]
    assert running.advance().plan.cells == {"control": 0.2, "explore": 0.1, "optimized": 0.7}
    assert experiment(cells={"Explore": 1}).next_recommendation.cells["explore"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"treatments": ["a"]}, "at least 2"),
        ({"treatments": ["a", "a"]}, "more than once"),
        ({"treatments": "ab"}, "Must be a list"),
        ({"schedule": []}, "each round.s size"),
        ({"schedule": [100, 0]}, "greater than 0"),
        ({"min_control_weight": 0.5, "min_explore_weight": 0.5}, "under 1"),
        ({"cells": {"control": 0.5, "explore": 0.4}}, "sum to 1, not 0.9"),
        ({"cells": {"control": 1.5, "explore": -0.5}}, "from 0 to 1"),
        ({"cells": {"optimised": 1}}, "Did you mean 'optimized'"),
        ({"cells": {"optimized": 1}}, "no Optimized cell"),
        ({"calibration": calibration(metric="clicks")}, "metric 'clicks'"),
        ({"calibration": calibration(n_treatments=2)}, "2 treatments"),
        ({"generator": None}, "Must be a function"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(InvalidInput, match=message):
        experiment(**arguments)


@pytest.mark.parametrize(("given", "count"), [(None, 1), (calibration(), 0)])
def test_it_warns_once_without_a_calibration(given, count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        list(experiment(calibration=given))
    assert [(each.category, each.filename) for each in caught] == [(UncalibratedWarning, __file__)] * count


def test_a_cap_can_be_given_at_the_start_or_between_rounds():
    capped, later = experiment(outcome_cap=0.5), experiment()
    whole = later.advance().lifts[1].observed
    assert capped.advance().lifts[1].observed.value == pytest.approx(whole.value / 2)
    later.cap_outcomes(0.5)
    assert "capped at 0.5" in later.advance().summary
    with pytest.raises(InvalidInput, match="greater than 0"):
        later.cap_outcomes(0)


def test_a_rounds_seed_depends_on_the_experiments_seed_and_its_index():
    assert len({report.plan.seed for seed in (0, 1) for report in experiment(seed=seed)}) == 6


def test_progress_goes_to_a_function_or_to_standard_error(capsys):
    heard = []
    experiment(progress=lambda *stage: heard.append(stage)).advance()
    experiment().advance()
    assert heard == [(0, stage) for stage in ("Collecting data", *steps.STAGES)]
    assert capsys.readouterr().err == ""
    experiment(progress=True).advance()
    assert "Round 0: Fitting the forests" in capsys.readouterr().err


@pytest.mark.parametrize(
    "target",
    [
        "data.RoundData._check",
        "step.check_round",
        "pool.PooledRounds.of",
        "step.choose_size",
        "tree.PolicyTree.leaves",
        "tree.PolicyTree.stability",
        "graduation.Streaks.continued",
        "allocation.thompson_shares",
        "allocation.plan_round",
        "step.cell_results",
        "step.summarise",
        "step.against_truth",
        "lifts.Effects.of",
    ],
)
def test_a_failure_at_any_step_leaves_no_trace(target, monkeypatch):
    def fail(*args, **kwargs):
        raise KeyboardInterrupt

    undisturbed, running = experiment(), experiment()
    undisturbed.advance(), running.advance()
    with monkeypatch.context() as patch:
        patch.setattr(f"simulations.experiments.core.{target}", fail)
        with pytest.raises(KeyboardInterrupt):
            running.advance(cells={"explore": 1})
    assert visible(running) == visible(undisturbed)
    assert running.advance() == undisturbed.advance()


@pytest.mark.parametrize(
    ("generator", "error", "message"),
    [
        (lambda *asked: changed(visit(*asked), metric="clicks"), InvalidInput, "metric 'clicks'"),
        (lambda index, plan: plan.cells.clear(), InvalidInput, "not NoneType"),
        (lambda *asked: next(iter([])), RuntimeError, "ran out of data"),
    ],
)
def test_a_faulty_generator_changes_nothing(generator, error, message):
    running = experiment(generator=generator)
    with pytest.raises(error, match=message):
        list(running)
    assert visible(running) == visible(experiment())


@pytest.mark.drill
def test_the_documented_example_finds_its_planted_segment_without_django():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/experiment-api.md").read_text(), re.DOTALL)
    script = f"{example}\nimport sys; assert 'django' not in sys.modules"
    environment = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search("short is ready to graduate where device is (phone|not laptop)", done.stdout)
