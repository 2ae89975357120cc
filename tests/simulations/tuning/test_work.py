from dataclasses import replace

import pytest
from django.template.loader import render_to_string

from oo_admin.alerts.models import Alert
from oo_admin.jobs.execution import execute, execute_here
from oo_admin.jobs.models import Status
from oo_admin.jobs.queue import claim
from oo_admin.jobs.services import cancel_job, retry_job
from simulations.tuning import work
from simulations.tuning.cycle.rule_subject import RuleSubject
from simulations.tuning.cycle.search import StatisticalProposer
from simulations.tuning.models import Piece, Tuning
from simulations.tuning.progress import progress_of_cycle
from tests.harness.cycles import run_cycle
from tests.harness.tunings import finished_tuning, unfinished_tuning

pytestmark = pytest.mark.django_db


def test_pieces_in_any_order_and_a_stop_at_every_turn_give_the_outcome_of_one_process(monkeypatch):
    monkeypatch.setattr(work, "TURN_SECONDS", 0)
    tuning = unfinished_tuning(users_per_piece=40, edit_budget=1)
    job, config = tuning.job, tuning.config
    leases = [claim(job.pk) for _ in range(3)]
    assert claim(job.pk) is None
    for lease in reversed(leases):
        execute(lease)

    shares, stages = [], set()
    while lease := claim(job.pk):
        job.refresh_from_db()
        job.status, progress = Status.RUNNING, replace(progress_of_cycle(job), unattended=False)
        shares.append(progress.share)
        stages.add(render_to_string("jobs/progress.html", {"job": job, "progress": progress}))
        execute(lease)
        cancel_job(job, None)
        retry_job(job, None)

    assert len(shares) > 2
    assert shares == sorted(set(shares))
    assert any("on unseen users: 1 of 3 pieces are done" in each for each in stages)
    assert not any("Finishing" in each for each in stages)
    assert 0 < shares[0] < shares[-1] < 1
    job.refresh_from_db()
    assert progress_of_cycle(job).share == 1
    alone = run_cycle(config, RuleSubject(config.policy), StatisticalProposer(config.policy))
    assert alone.accepted
    assert Tuning.objects.get().outcome == alone
    assert not Piece.objects.exists()


def test_a_proposal_alerts_unless_another_is_waiting():
    first = finished_tuning()
    assert finished_tuning().standing == "staged"
    alert = Alert.objects.get()
    assert alert.path == first.get_absolute_url()
    assert first.outcome.edits[0].rule in alert.body


@pytest.mark.parametrize(
    ("fields", "standing"),
    [({"report_only": True}, "would pass"), ({"scenario": "indifferent"}, "no change")],
)
def test_nothing_else_alerts(fields, standing):
    assert finished_tuning(**fields).standing == standing
    assert not Alert.objects.exists()


def test_another_engine_fails_the_cycle(monkeypatch):
    job = unfinished_tuning().job
    monkeypatch.setattr("simulations.runs.engine_check.ENGINE_VERSION", -1)
    execute_here(job)
    assert "cannot be mixed" in job.error


def test_a_lost_piece_fails_the_cycle():
    job = unfinished_tuning().job
    execute(claim(job.pk))
    Piece.objects.all().delete()
    execute_here(job)
    assert "missing from the database" in job.error
