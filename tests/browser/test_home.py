import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.drill


def test_a_run_that_someone_else_starts_appears_on_an_open_home_page(console, page):
    page.goto("/")
    started = console.run(
        "simulate", "--policies", "random@elsewhere", "egreedy-v1", "--out=elsewhere.json", cwd=console.home
    )
    assert started.returncode == 0, started.stderr
    expect(page.get_by_role("link", name="random@elsewhere")).to_be_visible(timeout=30_000)
    expect(page.get_by_role("heading", level=1)).to_have_count(1)
