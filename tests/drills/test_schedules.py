"""Real beats and workers, on a new install."""

import json
import subprocess
import time

import pytest

from tests.harness.console import Console
from tests.harness.programs import OO_ADMIN, wait_until

pytestmark = pytest.mark.drill

STATE = """
import json
from simulations.nightly.models import Night, Schedule
from simulations.runs.models import Run
print(json.dumps({
    "schedules": list(Schedule.objects.values_list("name", "cron", "time_zone", "paused")),
    "nights": list(Night.objects.values_list("status", flat=True)),
    "runs": list(Run.objects.values_list("job__status", flat=True)),
}))
"""
DUE_WITHIN_A_MINUTE = """
from datetime import timedelta
from django.utils import timezone
from simulations.nightly.models import Schedule
from simulations.nightly.services import save_schedule
slot = timezone.now() + timedelta(seconds=65)
save_schedule(Schedule.objects.get(), {"cron": f"{slot.minute} {slot.hour} * * *", "n_users": 50}, None)
"""


def shell(console, code):
    done = console.run("shell", "--no-imports", "--command", code)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("extra_beats", [0, 1])
def test_beat_fires_a_slot_once_and_a_worker_finishes_the_night(tmp_path, extra_beats):
    with Console(tmp_path, workers=1, env={"OO_FIRE_SCHEDULES": "1"}) as console:
        beats = [subprocess.Popen([*OO_ADMIN, "beat"], env=console.env) for _ in range(extra_beats)]
        try:
            new = json.loads(shell(console, STATE))
            assert new == {"schedules": [["nightly", "0 2 * * *", "UTC", False]], "nights": [], "runs": []}
            shell(console, DUE_WITHIN_A_MINUTE)

            def closed():
                time.sleep(3)
                state = json.loads(shell(console, STATE))
                return state if set(state["nights"]) - {"running"} else None

            state = wait_until(closed, "the night to close", timeout=150)
            assert (state["nights"], state["runs"]) == (["ok"], ["done", "done"])
            assert all(beat.poll() is None for beat in beats)
            assert "Traceback" not in console.output
        finally:
            for beat in beats:
                beat.terminate()
                beat.wait(timeout=30)
