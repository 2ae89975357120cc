import httpx
import pytest

from simulations import compare
from tests.harness.console import Console
from tests.harness.programs import wait_until

pytestmark = pytest.mark.drill

STUDY = {"scenario": "backlog", "n_users": 8000, "n_rounds": 100, "history_rounds": 20}


def test_a_killed_worker_changes_no_result_where_users_remember(tmp_path):
    with Console(tmp_path / "home") as console:
        token = {"Authorization": f"Bearer {console.run('token', 'admin').stdout.strip()}"}
        with httpx.Client(base_url=f"{console.url}/api/v1", headers=token, timeout=60) as api:
            path = f"/runs/{api.post('/runs', json=STUDY).json()['id']}"
            wait_until(lambda: api.get(path).json()["progress"]["shards_done"], "the first shard")
            for process in console.child("worker").children():
                process.kill()
            assert api.get(path).json()["status"] != "done"
            wait_until(lambda: api.get(path).json()["status"] == "done", "the run", 180)
            stored = api.get(f"{path}/result?events=false").json()

    undisturbed = compare(**STUDY, keep_events=False, progress=False)
    assert (stored["summary"], stored["verdict"]) == (undisturbed.summary, undisturbed.verdict)
