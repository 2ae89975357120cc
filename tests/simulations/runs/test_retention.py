from datetime import timedelta

import pytest
from django.contrib.admin.models import LogEntry
from django.core.management import CommandError, call_command
from django.db.models.functions import Now

from oo_admin.audit import Action
from oo_admin.jobs.execution import execute_here
from oo_admin.jobs.models import Job
from oo_admin.jobs.services import cancel_job, retry_job
from simulations.runs import retention, services
from simulations.runs.models import EventBatch, Run, Shard
from simulations.runs.selectors import EventsGone, events_of_shard, has_events, result_of
from tests.harness.pages import words
from tests.harness.runs import finished_run, unfinished_run

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def three_shards(monkeypatch):
    """For the five users that a run has by default."""
    monkeypatch.setattr(services, "users_per_shard", lambda config: 2)
    monkeypatch.setattr(services, "count_shards", lambda config: 3)


def aged(run, days=31):
    Job.objects.filter(pk=run.pk).update(finished_at=Now() - timedelta(days=days))
    return run


def with_batches():
    return set(EventBatch.objects.values_list("shard__run", flat=True))


def test_only_the_events_of_old_unpinned_ended_runs_go(staff_client, capsys):
    old, pinned, recent = aged(finished_run()), aged(finished_run()), aged(finished_run(), 29)
    active = unfinished_run(shards_done=1)
    staff_client.post(f"/runs/{pinned.pk}/pin/")
    result, shards = result_of(old), list(Shard.objects.order_by("pk").values())

    call_command("prune", "--older-than=30", "--dry-run")
    assert capsys.readouterr().out.startswith(f"{old.pk}  {old}\nWould prune the events of 1 run: ")
    assert has_events(old)

    call_command("prune", "--older-than=30")
    assert with_batches() == {pinned.pk, recent.pk, active.pk}
    assert (result_of(old), list(Shard.objects.order_by("pk").values())) == (result, shards)
    assert LogEntry.objects.get(action_flag=Action.PRUNED).object_id == str(old.pk)

    staff_client.post(f"/runs/{pinned.pk}/unpin/")
    assert retention.prune(30).runs == 1


def test_the_chore_is_off_by_default():
    run = aged(finished_run(), 10_000)
    retention.prune_a_little()
    assert has_events(run)


def test_the_chore_works_in_bits_and_nobody_reads_half_a_run(settings, monkeypatch):
    run = aged(finished_run())
    settings.OO_EVENT_RETENTION_DAYS = 30
    monkeypatch.setattr(retention, "CHORE_SECONDS", 0)
    for left in (2, 1, 0):
        retention.prune_a_little()
        assert EventBatch.objects.count() == left
        for index in range(3):
            with pytest.raises(EventsGone, match="were pruned"):
                events_of_shard(run, index)


def test_a_run_pinned_after_it_was_listed_is_spared():
    aged(finished_run())
    listed = retention.prunable(30).get()
    services.set_pinned(Run.objects.get(), None, True)
    assert retention._mark(listed, 30) is None
    assert has_events(listed)


def test_a_run_retried_after_pruning_gets_its_whole_result_and_no_events():
    run = unfinished_run(shards_done=1)
    cancel_job(run.job, None)
    aged(run)
    assert retention.prune(30).runs == 1
    retry_job(run.job, None)
    execute_here(run.job)
    assert not has_events(run)
    retention.prune_a_little()
    assert not with_batches()
    assert result_of(run) == result_of(finished_run())


def test_the_page_and_the_command_say_that_events_were_pruned(staff_client, tmp_path):
    run = aged(finished_run())
    retention.prune(30)
    page = staff_client.get(run.get_absolute_url())
    assert "events were pruned on" in words(page)
    assert "events=1" not in page.text
    with pytest.raises(CommandError, match=r"were pruned on .* --no-events"):
        call_command("result", str(run.pk), "--out", tmp_path / "result.json")


@pytest.mark.parametrize("days", ["-1", "1e3", "99999999999"])
def test_a_bad_age_is_refused(days):
    with pytest.raises(CommandError, match="--older-than"):
        call_command("prune", f"--older-than={days}")
