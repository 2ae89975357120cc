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

FITTING_THE_SECOND_ROUND = """
    SELECT 1 FROM experiments_experiment e JOIN jobs_step s ON s.job_id = e.job_id
    WHERE e.n_rounds = 1 AND s.status = 'running'
"""


def column(console, query):
    with closing(sqlite3.connect(console.home / "oo-admin.sqlite3")) as database:
        return [row[0] for row in database.execute(query)]


def run_to_the_end(page):
    page.goto("/experiments/new/?n_rounds=2&n_visitors=1000")
    page.get_by_role("button", name="Create experiment").click()
    page.get_by_role("button", name="Run to the end").dblclick()
    expect(page.get_by_role("progressbar")).to_be_visible(timeout=PATIENCE)
    return page.url


def outcome(page):
    expect(page.get_by_role("link", name="Download the final allocation")).to_be_visible(timeout=4 * PATIENCE)
    return page.locator("#lifts table, #segments, #cells, #truth, #rounds").all_inner_texts()


def test_an_experiment_that_is_killed_in_a_round_ends_as_if_undisturbed(tmp_path):
    with Console(tmp_path) as console, open_page(console.url) as page:
        log_in(page, "admin", console.password)
        address = run_to_the_end(page)
        page.goto("about:blank")
        wait_until(lambda: column(console, FITTING_THE_SECOND_ROUND), "the second round", timeout=120)
        for process in console.tree():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        console.stop()
        assert column(console, 'SELECT "index" FROM experiments_round') == [0]

        console.start()
        page.goto(address)
        disturbed = outcome(page)
        (noted,) = column(console, "SELECT message FROM jobs_logline")
        assert "stopped answering" in noted
        run_to_the_end(page)
        assert outcome(page) == disturbed
