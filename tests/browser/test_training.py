import pytest
from playwright.sync_api import expect

from tests.harness.crawl import wait_for_charts

pytestmark = pytest.mark.drill

PATIENCE = 120_000


def test_a_policy_is_trained_by_a_worker_and_compared_on_new_users(console, page):
    console.run("simulate", "--n-users=400", "--n-rounds=40", "--policies", "egreedy-v1")
    page.goto("/training/new/")
    page.get_by_role("button", name="Start training").click()
    expect(page.locator("#summary")).to_contain_text("16,000 rewards from 400 users", timeout=PATIENCE)
    wait_for_charts(page)

    page.get_by_role("link", name="Compare with the active policy").click()
    expect(page.get_by_label("Seed")).to_have_value("43")
    page.get_by_role("button", name="Start run").click()
    expect(page.locator(".caveat").first).to_contain_text("trained on this scenario", timeout=PATIENCE)
    expect(page.locator(".headline").first).to_contain_text("trained-v1 is better")
