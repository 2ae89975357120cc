import json
import sqlite3
from contextlib import closing, suppress

import psutil
import pytest
from playwright.sync_api import expect

from tests.harness.browser import log_in, open_page
from tests.harness.console import Console
from tests.harness.crawl import PATIENCE
from tests.harness.programs import wait_until

pytestmark = pytest.mark.drill

SIZE = {"n_users": 4000, "n_samples": 16, "seed": 42}


def pieces_stored(console):
    with closing(sqlite3.connect(console.home / "oo-admin.sqlite3")) as database:
        return database.execute("SELECT count(*) FROM tuning_piece").fetchone()[0]


def test_a_cycle_outlasts_a_killed_console_and_is_adopted_by_a_double_click(tmp_path):
    with Console(tmp_path) as console:
        with open_page(console.url) as page:
            log_in(page, "admin", console.password)
            page.goto("/policies/random/")
            page.get_by_role("link", name="Tune", exact=True).click()
            for name, value in SIZE.items():
                page.fill(f"[name={name}]", str(value))
            page.get_by_role("button", name="Start tuning").click()
            expect(page.get_by_role("progressbar")).to_be_visible(timeout=PATIENCE)
            address = page.url
            page.goto("about:blank")
            wait_until(lambda: pieces_stored(console), "the first rollouts")
            for process in console.tree():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            console.stop()
            assert pieces_stored(console), "The cycle finished before the console was killed."

            console.start()
            page.goto(address)
            page.get_by_role("button", name="Adopt").dblclick(timeout=4 * PATIENCE)
            expect(page.locator("#conclusion")).to_contain_text("Adopted as random-v2", timeout=PATIENCE)
            assert page.request.get("/policies/random-v3/").status == 404
            disturbed = page.request.get(f"{address}result.json").json()

        alone = tmp_path / "alone.json"
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in SIZE.items()]
        assert console.run("tune", "--policy=random", *flags, f"--out={alone}").returncode == 0
    assert json.loads(alone.read_text()) == disturbed
