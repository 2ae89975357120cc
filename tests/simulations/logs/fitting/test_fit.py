from dataclasses import replace

import numpy as np
import pytest

from oo_admin.errors import InvalidInput
from simulations.logs.fitting import histories
from simulations.logs.fitting.fit import fit_scenario
from simulations.logs.fitting.records import FitCheck
from simulations.logs.fitting.requirements import why_not_fittable
from simulations.logs.fitting.tasks import fit_tasks, pool_of
from simulations.logs.importer.log import Categories, Tips
from simulations.records.scenario import Scenario
from simulations.scenarios.files import write_scenario
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.logs import engine_log

DEFAULT = shipped_scenarios()["default"]
EAGER = {
    "name": "eager",
    "weight": 0.7,
    "variation": 0.2,
    "dwell_median_seconds": 30,
    "dwell_spread": 0.4,
    "preferences": {"done": {"bias": -1, "priority": 3}, "snooze": {"bias": 1}},
}
SHY = {
    "name": "shy",
    "weight": 0.3,
    "variation": 0.2,
    "dwell_median_seconds": 150,
    "dwell_spread": 0.8,
    "preferences": {"done": {"bias": 1, "overdue": -2.5}, "snooze": {"bias": -1}},
}


def log_of(*personas, **sizes):
    return engine_log(
        "random", scenario=Scenario(name="planted", personas=personas, tasks=DEFAULT.tasks), **sizes
    )


@pytest.fixture(scope="module")
def two_kinds():
    return log_of(EAGER, SHY, n_users=500, n_rounds=30)


@pytest.fixture(scope="module")
def small():
    return engine_log(n_users=100, n_rounds=6)


def notes_of(log):
    return " ".join(fit_scenario(log, "ours").check.notes)


def test_planted_personas_are_found_and_named(two_kinds):
    eager, shy = fit_scenario(two_kinds, "ours").scenario.personas

    assert (eager.name, shy.name) == ("Likes urgent tasks", "Avoids overdue tasks")
    assert "Welcomes urgent tasks." in eager.description
    for found, planted in ((eager, EAGER), (shy, SHY)):
        assert found.weight == pytest.approx(planted["weight"], abs=0.06)
        assert found.dwell_median_seconds == pytest.approx(planted["dwell_median_seconds"], rel=0.2)
        assert found.dwell_spread == pytest.approx(planted["dwell_spread"], rel=0.1)
        for predictor, terms in planted["preferences"].items():
            fitted = getattr(found.preferences, predictor)
            assert {term: fitted[term] for term in terms} == pytest.approx(terms, abs=0.4)
            assert len(fitted) <= len(terms) + 4


def test_rewards_alone_give_the_actions_and_the_dwell(two_kinds):
    fit = fit_scenario(replace(two_kinds, reaction=None, dwell_ms=None), "ours")

    assert [each.dwell_median_seconds for each in fit.scenario.personas] == pytest.approx([30, 150], rel=0.2)
    assert [each.dwell_spread for each in fit.scenario.personas] == pytest.approx([0.4, 0.8], rel=0.15)
    assert "Each reward was read as the action" in fit.check.notes[0]


def test_variation_within_a_persona_is_not_taken_for_more_personas():
    log = log_of({**EAGER, "variation": 0.7}, n_users=400, n_rounds=30)

    (persona,) = fit_scenario(log, "ours").scenario.personas

    assert persona.variation == pytest.approx(0.7, abs=0.15)


def test_a_fit_repeats_itself_reports_progress_and_can_be_stored(small):
    shares = []
    fit = fit_scenario(small, "ours", seed=3, progress=shares.append)

    assert fit == fit_scenario(small, "ours", seed=3)
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    assert FitCheck.model_validate_json(fit.check.model_dump_json()) == fit.check
    assert Scenario.model_validate_json(write_scenario(fit.scenario, "json")) == fit.scenario
    assert "only a large gap would show" in fit.check.headline


def test_the_users_of_the_check_have_no_say_in_the_scenario(small):
    *_, checking = histories.split_users(small, np.random.default_rng(0))
    changed = replace(small, reaction=np.where(np.isin(small.user.codes, checking), 0, small.reaction))

    before, after = fit_scenario(small, "ours"), fit_scenario(changed, "ours")

    assert after.scenario == before.scenario
    assert after.check.sizes == before.check.sizes
    assert after.check.disagreements[0].startswith("The dismiss rate is higher in the log")


def test_histories_follow_the_clock_not_the_file(small):
    backwards = replace(small, time=small.time[::-1])

    assert histories.histories_of(backwards, np.array([0])).rows.tolist() == [500, 400, 300, 200, 100, 0]


def test_a_large_log_is_sampled_by_user_and_says_so(small, monkeypatch):
    monkeypatch.setattr(histories, "MAX_DECISIONS", 400)
    monkeypatch.setattr(histories, "MAX_DECISIONS_PER_USER", 5)

    assert "used 400 of the log's 600 decisions: those of 80 users" in notes_of(small)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"user": None}, "no user ids"),
        ({"user": Categories(np.arange(600) % 99, tuple(map(str, range(99))))}, "needs 100 users.*has 99"),
        ({"tip": None, "action": None}, "does not describe what was shown"),
        ({"reaction": None, "reward": np.arange(600) % 2}, "done, snoozed or dismissed"),
        ({"user": None, "tip": None, "action": None}, "no user ids.*what was shown"),
    ],
)
def test_a_log_that_cannot_be_fitted_is_refused_with_what_it_lacks(small, change, complaint):
    log = replace(small, **change)

    with pytest.raises(InvalidInput, match=complaint) as refusal:
        fit_scenario(log, "ours")
    assert str(refusal.value) == why_not_fittable(log)


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"hour": None, "weekday": None}, "no hours"),
        ({"hour": np.full(600, 3)}, "100% of the log's tips came in the morning, but 35%"),
        ({"dwell_ms": None, "reward": np.zeros(600)}, "dwell is not fitted"),
        ({"reaction": np.zeros(600, int)}, "dwell is not fitted"),
        ({"reaction": np.full(600, 2), "dwell_ms": np.zeros(600, int)}, "not those of the standard"),
        ({"dwell_ms": np.arange(600) % 2 * 86_400_000}, "not those of the standard"),
        ({"candidates": None}, "weighted by 1 / propensity"),
        ({"candidates": None, "propensity": None}, "favoured is too common"),
        (
            {"candidates": None, "tip": Tips(np.full(600, 4), np.ones(600, bool), np.full(600, 900.0))},
            "0.0% of the tips had priority 1",
        ),
        ({"user": Categories(np.arange(600), tuple(map(str, range(600))))}, "fewer than 10 decisions"),
    ],
)
def test_a_thin_or_odd_log_gives_a_scenario_and_a_caveat(small, change, note):
    assert note in notes_of(replace(small, **change))


def test_tasks_come_from_the_candidates_or_are_corrected_by_propensity():
    log = engine_log(
        n_users=1000, n_rounds=40, scenario=Scenario(name="one", personas=[EAGER], tasks=DEFAULT.tasks)
    )

    def tasks(**change):
        return fit_tasks(pool_of(replace(log, **change), np.arange(len(log))))

    for found, true in zip(tasks(), DEFAULT.tasks, strict=True):
        assert found.model_dump(exclude={"titles"}) == pytest.approx(
            true.model_dump(exclude={"titles"}), rel=0.12
        )
    assert tasks(candidates=None)[3].weight == pytest.approx(0.13, abs=0.02)
    assert tasks(candidates=None, propensity=None)[3].weight > 0.2
