"""Real beats and workers, on a new install."""

import json
import subprocess

import pytest

from tests.harness.console import Console
from tests.harness.programs import OO_ADMIN, wait_until

pytestmark = pytest.mark.drill

STATE = """
import json
from oo_admin.jobs.presence import alive
from simulations.nightly.models import Night, Schedule
from simulations.runs.models import Run
print(json.dumps({
    "schedules": list(Schedule.objects.values_list("name", "cron", "time_zone", "paused")),
    "beats": alive("scheduler").count(),
    "nights": list(Night.objects.values_list("status", flat=True)),
    "runs": list(Run.objects.values_list("job__status", flat=True)),
}))
"""
DUE_NOW = """
from datetime import timedelta
from django.utils import timezone
from simulations.nightly.models import Schedule
slot = timezone.now().replace(second=0, microsecond=0) - timedelta(minutes={minutes_ago})
Schedule.objects.update(cron=f"{{slot.minute}} {{slot.hour}} * * *", next_slot=slot, n_users=50)
"""


def shell(console, code):
    done = console.run("shell", "--no-imports", "--command", code)
    assert done.returncode == 0, done.stderr
    return done.stdout


def state_once(console, is_reached, what):
    def reached():
        state = json.loads(shell(console, STATE))
        return state if is_reached(state) else None

    return wait_until(reached, what, timeout=90)


def closed(count):
    return lambda state: len(state["nights"]) >= count and "running" not in state["nights"]


def test_one_beat_and_then_two_fire_a_slot_once_and_a_worker_finishes_the_night(tmp_path):
    with Console(tmp_path, workers=1, env={"OO_FIRE_SCHEDULES": "1"}) as console:
        new = json.loads(shell(console, STATE))
        assert (new["schedules"], new["nights"]) == ([["nightly", "0 2 * * *", "UTC", False]], [])
        shell(console, DUE_NOW.format(minutes_ago=5))
        state = state_once(console, closed(1), "the first night to close")
        assert (state["nights"], state["runs"]) == (["ok"], ["done"] * 2)

        beat = subprocess.Popen([*OO_ADMIN, "beat"], env=console.env)
        try:
            state_once(console, lambda state: state["beats"] == 2, "the second beat")
            shell(console, DUE_NOW.format(minutes_ago=1))
            state = state_once(console, closed(2), "the second night to close")
            assert (state["nights"], state["runs"], state["beats"]) == (["ok"] * 2, ["done"] * 4, 2)
            assert "Traceback" not in console.output
        finally:
            beat.terminate()
            beat.wait(timeout=30)
