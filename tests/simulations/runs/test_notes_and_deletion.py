import pytest
from django.contrib.admin.models import LogEntry
from django.db import models
from django.urls import reverse

from oo_admin.audit import Action
from oo_admin.jobs.models import Job
from simulations.runs.models import EventBatch, Run, Shard, StoredResult
from simulations.runs.notes import notes_version
from simulations.runs.retention import prune_a_little
from simulations.runs.selectors import has_events
from simulations.runs.services import set_pinned
from tests.harness.pages import words
from tests.harness.runs import finished_run, unfinished_run


@pytest.fixture
def write(staff_client):
    def post(run, **fields):
        return staff_client.post(reverse("runs:notes", args=[run.pk]), {"seen": notes_version(run), **fields})

    return post


@pytest.fixture
def delete(staff_client):
    return lambda run: words(staff_client.post(reverse("runs:delete", args=[run.pk]), follow=True))


def test_notes_and_tags_are_shown_audited_and_found(write, staff_client):
    run, other = unfinished_run(), unfinished_run()
    write(run, notes="<b>Hold</b> until March", tags="Q3, v1.2 q3")
    write(other, tags="q3-launch v1x2")
    assert "<b>Hold</b> until March" in words(staff_client.get(run.get_absolute_url()))
    assert LogEntry.objects.filter(change_message="Edited the notes. Tags: q3, v1.2.").exists()
    for query in ({"q": "march"}, {"q": "v1.2"}, {"tag": "q3"}, {"tag": "v1.2"}):
        assert list(staff_client.get(reverse("runs:list"), query).context["table"].data) == [run]


@pytest.mark.parametrize("tags", ["<b>", "x" * 41, "a\x00", " ".join("abcdefghijklm")])
def test_a_bad_tag_saves_nothing_and_keeps_what_was_typed(write, tags):
    response = write(unfinished_run(), notes="A thought", tags=tags)
    assert list(response.context["form"].errors) == ["tags"]
    assert "A thought" in response.text
    assert Run.objects.get().notes == ""


def test_the_second_of_two_writers_sees_both_versions_before_replacing_the_first(write):
    run = unfinished_run()
    write(run, notes="First")
    response = write(run, notes="Second")
    assert "First" in response.text
    assert "Second" in response.text
    assert Run.objects.get().notes == "First"
    write(run, notes="Second", seen=response.context["seen"])
    assert Run.objects.get().notes == "Second"


def test_a_deleted_run_is_gone_at_once_and_its_events_follow(delete):
    run, kept = finished_run(name="Old", n_users=600, n_rounds=2), finished_run()
    assert "Deleted “Old”" in delete(run)
    assert Run.objects.get().pk == Job.objects.get().pk == StoredResult.objects.get().pk == kept.pk
    assert run.sentence in LogEntry.objects.get(action_flag=Action.DELETED).change_message
    assert EventBatch.objects.count() == 4
    prune_a_little()
    assert Shard.objects.count() == EventBatch.objects.count() == 1
    assert has_events(kept)


def test_a_run_that_is_under_way_pinned_or_relied_on_is_kept(delete, monkeypatch):
    assert "Cancel it first" in delete(unfinished_run())
    run = finished_run()
    set_pinned(run, None, True)
    assert "Unpin it first" in delete(run)
    set_pinned(run, None, False)
    monkeypatch.setattr(StoredResult._meta.get_field("run").remote_field, "on_delete", models.PROTECT)
    assert f"rest on this run: stored result “Result of run {run.pk}”" in delete(run)
    assert Run.objects.count() == 2
    assert not LogEntry.objects.filter(action_flag=Action.DELETED).exists()
