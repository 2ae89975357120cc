"""The counts of a real server, whose processes are killed and replaced."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from tests.harness.console import Console, still_running
from tests.harness.metrics import samples
from tests.harness.programs import wait_until
from tests.harness.serving import score_body

pytestmark = pytest.mark.drill


def test_every_request_counts_once_whichever_process_answers(tmp_path):
    with Console(tmp_path, workers=1) as console:
        token = console.run("token", "admin").stdout.strip()
        # A new connection each time, so that the requests spread over the processes.
        headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
        with httpx.Client(base_url=console.url, headers=headers, timeout=60, trust_env=False) as http:

            def send(n):
                return http.post("/serve/active/score", json=score_body() if n % 10 else {}).status_code

            def counts(_):
                found = samples(http.get("/metrics").text)
                good, bad = (found["oo_serve_requests_total", "score", status] for status in ("200", "422"))
                return good, bad, found["oo_serve_request_duration_seconds_count", "score"]

            for turn in (1, 2, 3):
                with ThreadPoolExecutor(16) as pool:
                    assert list(pool.map(send, range(100))).count(200) == 90
                    assert set(pool.map(counts, range(8))) == {(90 * turn, 10 * turn, 100 * turn)}
                doomed = console.child("web").children()
                for process in doomed:
                    process.kill()
                wait_until(lambda doomed=doomed: not still_running(doomed), "the web processes to end")


def test_serving_outlasts_the_removal_of_the_folder_that_holds_the_counts(tmp_path):
    """systemd empties /dev/shm when a user logs out."""
    with Console(tmp_path, workers=1) as console:
        headers = {"Authorization": f"Bearer {console.run('token', 'admin').stdout.strip()}"}
        web = console.child("web")
        [folder] = {Path(each.path).parent for each in web.memory_maps() if "oo-admin-metrics-" in each.path}
        for replaced in ([], web.children()):
            shutil.rmtree(folder, ignore_errors=True)
            for process in replaced:
                process.kill()
            wait_until(lambda replaced=replaced: not still_running(replaced), "the web processes to end")
            with httpx.Client(base_url=console.url, headers=headers, timeout=60, trust_env=False) as http:
                assert http.post("/serve/active/score", json=score_body()).status_code == 200
                scrape = http.get("/metrics")
                assert scrape.status_code == 200
        assert samples(scrape.text)["oo_serve_requests_total", "score", "200"] == 1
