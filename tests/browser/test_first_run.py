import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

NAME = "<b>First</b> run"
PATIENCE = 60_000


@contextmanager
def workers_frozen(console):
    """Only the process that takes messages: one that works may hold the database's lock."""
    worker = console.child("worker")
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


def test_a_run_is_started_watched_and_read_in_a_browser(console, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.get_by_role("main").get_by_role("link", name="New run").click()
    page.get_by_label("Name", exact=True).fill(NAME)
    page.get_by_role("link", name="Quick look").click()
    expect(page.get_by_label("Users", exact=True)).to_have_value("200")
    # With no worker to take it, the run is sure to be seen under way.
    with workers_frozen(console):
        page.get_by_role("button", name="Start run").dblclick()
        expect(page.get_by_role("progressbar")).to_be_visible()

    expect(page.locator("#verdict")).to_contain_text("egreedy-v1", timeout=PATIENCE)
    expect(page.get_by_role("heading", level=1)).to_have_text(NAME)
    expect(page.locator(".chart:has(.scatterlayer .trace)")).to_have_count(5, timeout=PATIENCE)

    requests.clear()
    page.wait_for_timeout(1500)
    assert [url for url in requests if "/static/" not in url] == []

    page.goto("/runs/?q=First")
    expect(page.get_by_role("link", name=NAME)).to_have_count(1)


@pytest.mark.drill
def test_a_long_run_shows_its_progress_and_is_cancelled_by_keyboard(page):
    page.goto("/runs/new/?n_users=1000000&n_rounds=20")
    page.get_by_role("button", name="Start run").click()
    cancel = page.get_by_role("button", name="Cancel")
    cancel.focus()

    expect(page.get_by_role("progressbar")).to_have_attribute(
        "aria-valuenow", re.compile("^[1-9]"), timeout=PATIENCE
    )
    expect(page.locator(".chart:has(.scatterlayer .trace)")).to_have_count(3, timeout=PATIENCE)
    expect(cancel).to_be_focused()

    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Retry")).to_be_visible(timeout=PATIENCE)
