import itertools

import pytest
from django.urls import reverse

from simulations.runs import pilot
from simulations.runs.pilot import run_pilot
from simulations.runs.selectors import result_of
from simulations.runs.sizing import size_up
from simulations.stats.reach import reach_of
from tests.harness.engine import config_of, result_from
from tests.harness.pages import words
from tests.harness.runs import finished_run

POLICIES = ("random", "linucb-v1")
FORM = {
    "baseline": "random", "challengers": "linucb-v1", "scenario": "default",
    "n_users": 500, "n_rounds": 5, "tasks_per_round": 8, "seed": 1, "min_effect": 0.01,
}  # fmt: skip


@pytest.fixture
def advice(staff_client):
    return lambda **fields: words(staff_client.get(reverse("runs:sizing"), FORM | fields))


def test_an_earlier_run_is_used_only_if_it_is_comparable(advice):
    assert "From a quick pilot of 400 users × 5 rounds" in advice()
    run = finished_run(name="Earlier", policies=POLICIES, n_users=400, n_rounds=5)
    assert "From the earlier run Earlier, of 400 users" in advice()
    assert "The duration is from a quick pilot" in advice(n_users=100_000)
    assert "earlier run" not in advice(tasks_per_round=3)
    error = result_of(run).verdict.comparisons[0].standard_error
    assert size_up(run.config).reach.detectable == pytest.approx(2.8 * error, rel=0.01)


def test_the_size_the_seed_and_the_smallest_effect_need_no_new_pilot(db):
    first = size_up(config_of(*POLICIES, n_rounds=3))
    assert size_up(config_of(*POLICIES, n_rounds=3, n_users=9, seed=7, min_effect=0.5)).pilot is first.pilot


def test_a_pilot_that_runs_out_of_time_says_that_it_extrapolates(advice, monkeypatch):
    monkeypatch.setattr(pilot, "_MOST_SECONDS", 0)
    assert "× 1 round. This is an extrapolation" in advice(n_rounds=10_000)


def test_a_policy_that_does_not_run_here_gets_no_pilot(db):
    config = config_of(*POLICIES)
    foreign = config.policies[1].model_copy(update={"algorithm": "elsewhere"})
    sizing = size_up(config.model_copy(update={"policies": (config.policies[0], foreign)}))
    assert (sizing.pilot, sizing.reach, sizing.seconds) == (None, None, None)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"n_users": "many"}, "Users: Enter a whole number"),
        ({"n_users": 1}, "One user can detect nothing"),
        ({"min_effect": "1e-300"}, "Give a larger smallest effect"),
        ({"min_effect": "1e-6"}, "The most allowed is 1,000,000"),
        ({"tasks_per_round": 1}, "no spread"),
        ({"challengers": "oracle"}, "Add a challenger"),
    ],
)
def test_where_there_is_no_advice_the_form_says_why(advice, fields, expected):
    assert expected in advice(**fields)


@pytest.mark.study
def test_the_advised_size_finds_the_smallest_effect_four_times_in_five():
    policies, n_rounds, seeds = ("random", "egreedy-v1"), 12, itertools.count()
    large = (config_of(*policies, n_users=10_000, n_rounds=n_rounds, seed=next(seeds)) for _ in range(30))
    truth = sum(result_from(config).verdict.comparisons[0].difference for config in large) / 30

    found, sizes = 0, []
    for seed in itertools.islice(seeds, 1000):
        config = config_of(*policies, n_rounds=n_rounds, min_effect=truth, seed=seed)
        sizes.append(reach_of(config, run_pilot(config).deviations).users_advised)
        found += result_from(config.model_copy(update={"n_users": sizes[-1]})).verdict.outcome == "better"
    print(f"{found} of 1,000 runs of {min(sizes)} to {max(sizes)} users found a difference of {truth:.4f}")
    assert 750 <= found <= 850
