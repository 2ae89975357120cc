import json

import pytest
from django.core.management import call_command

from oo_admin.commands import BadInput, WorkFailed
from simulations.nightly.models import Night
from simulations.nightly.scheduler import fire
from simulations.runs.models import Run
from tests.harness.schedules import small_schedule, utc

pytestmark = pytest.mark.django_db

SLOT = utc("2026-01-10 02:00")


def nightly(out, *flags):
    call_command("nightly", "run", "--schedule=small", "--date=2026-01-10", f"--out={out}", *flags)
    return json.loads(out.read_text())


def test_repeated_for_a_date_it_writes_the_same_result_and_the_scheduler_leaves_the_slot(tmp_path):
    schedule = small_schedule(next_slot=SLOT)
    first = nightly(tmp_path / "first.json")
    assert nightly(tmp_path / "second.json") == first
    fire(schedule, SLOT)
    assert (Night.objects.count(), Run.objects.count()) == (1, 2)
    assert (first["night"]["slot"], first["night"]["status"]) == ("2026-01-10T02:00:00Z", "ok")
    assert first["events"]


def test_it_finishes_the_night_under_way_and_then_runs_a_missed_one(tmp_path):
    fire(small_schedule(next_slot=SLOT), utc("2026-01-11 02:00"))
    result = nightly(tmp_path / "night.json")
    assert [night.status for night in Night.objects.all()] == ["ok", "ok"]
    assert result["run_id"] == str(Night.objects.get(slot=SLOT).run_id)


def test_a_failed_night_fails_the_command_and_is_retried_by_the_next(tmp_path):
    small_schedule(scenario="gone")
    with pytest.raises(WorkFailed, match="no scenario named 'gone'"):
        nightly(tmp_path / "night.json")
    small_schedule(scenario="default")
    assert nightly(tmp_path / "night.json")["night"]["status"] == "ok"


@pytest.mark.parametrize(
    ("flag", "problem"),
    [
        ("--schedule=other", "none named 'other'"),
        ("--date=2026-02-30", "not a date"),
        ("--date=0001-01-01", "the year"),
        ("--date=2026-01-11", "no slot on 2026-01-11"),
    ],
)
def test_bad_input_stores_nothing(tmp_path, flag, problem):
    small_schedule(cron="0 2 * * sat")
    with pytest.raises(BadInput, match=problem):
        nightly(tmp_path / "night.json", flag)
    assert not Night.objects.exists()
