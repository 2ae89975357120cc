import numpy as np
import pytest
from scipy import stats

from oo_admin.jobs.execution import execute, execute_here
from oo_admin.jobs.queue import claim
from simulations.runs import work
from simulations.runs.models import EventBatch, Run
from simulations.runs.selectors import result_of, tally_of
from simulations.runs.services import start_run
from simulations.sweeps import services
from simulations.sweeps.conclusion import conclude
from simulations.sweeps.measurements import measure
from simulations.sweeps.records import Sums
from simulations.sweeps.work import add_up_shards
from tests.harness.sweeps import confirmed_sweep, finished_sweep, unfinished_sweep

pytestmark = pytest.mark.django_db


def conclusion(sweep):
    return conclude(sweep.config, sweep.result, sweep.confirmation)


def test_a_planted_best_is_found_and_its_gain_comes_from_the_confirming_run():
    # All but one of these pick nearly every tip at random.
    sweep = confirmed_sweep({"epsilon": "0.15 0.9 0.95 1"}, baseline="random", n_users=250, n_rounds=60)
    [confirmed] = result_of(sweep.confirmation).verdict.comparisons
    assert sweep.best_setting == "ε = 0.15"
    assert confirmed.difference != sweep.result.points[0].difference
    assert f"ε = 0.15 is better than random by {confirmed.difference:.3f}" in conclusion(sweep).sentence


def test_nothing_is_called_better_where_the_tip_changes_nothing():
    sweep = confirmed_sweep({"epsilon": "0 0.5 1", "ridge": "1 10"}, scenario="indifferent", n_users=100)
    assert {point.difference for point in sweep.result.points} == {0}
    assert conclusion(sweep).outcome == "equivalent"
    assert "better" not in conclusion(sweep).sentence


def test_a_setting_has_the_sums_of_an_ordinary_run_of_it_and_a_wider_interval():
    sweep = finished_sweep({"epsilon": "0.2 0.5 0.7"}, n_users=300, n_rounds=8)
    assert sweep.job.n_steps > 1
    assert not EventBatch.objects.exists()
    config = sweep.config.run
    run = start_run(config.model_copy(update={"policies": (config.policies[0], config.policies[2])}))
    execute_here(run.job)

    swept = add_up_shards(sweep).arrays()
    for name, alone in Sums.of(tally_of(run)).arrays().items():
        np.testing.assert_array_equal(swept[name][1], alone[0])
    [alone] = result_of(run).verdict.comparisons
    corrected = stats.t.interval(1 - 0.05 / 3, 299, alone.difference, alone.standard_error)
    assert sweep.result.points[1].interval == pytest.approx(corrected)


def test_fifty_settings_work():
    values = {"epsilon": "0 0.25 0.5 0.75 1", "ridge": "1 2 3 4 5 6 7 8 9 10"}
    sweep = finished_sweep(values, n_users=10, n_rounds=3)
    assert len(set(sweep.config.run.policy_names)) == 51
    assert [point.users for point in sweep.result.points] == [10] * 50


def test_pausing_after_every_round_changes_nothing(monkeypatch):
    straight = finished_sweep(n_users=20, n_rounds=4)
    monkeypatch.setattr(work, "TURN_SECONDS", -1)
    paused = unfinished_sweep(n_users=20, n_rounds=4)
    execute(claim(paused.pk))
    assert not paused.shards.exists()
    execute_here(paused.job)
    paused.refresh_from_db()
    assert paused.result == straight.result


def test_a_sweep_does_not_finish_without_its_confirming_run(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("disk full")

    monkeypatch.setattr(services, "start_run", refuse)
    sweep = unfinished_sweep(n_rounds=2)
    for _ in range(2):
        execute(claim(sweep.pk))
    sweep.refresh_from_db()
    assert "disk full" in sweep.job.log.last().message
    assert sweep.job.is_active
    assert sweep.result is None


def test_the_baseline_is_not_confirmed_against_itself():
    sweep = finished_sweep({"epsilon": "0.1"}, n_rounds=2)
    assert not Run.objects.exists()
    assert "egreedy-v1 already uses" in conclusion(sweep).sentence


def test_a_setting_whose_decisions_failed_cannot_come_first():
    sweep = finished_sweep(n_users=50, n_rounds=5)
    sums, best = add_up_shards(sweep), sweep.result.best
    sums.users[best] -= 1
    assert measure(sweep.config, sums).best == 1 - best
    sums.users[:] = 0
    assert conclude(sweep.config, measure(sweep.config, sums), None).outcome == "invalid"
