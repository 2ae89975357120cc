"""The steps of docs/features.md."""

import tomllib
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from simulations.live.traffic.users import simulated_users
from simulations.records.scenario import Scenario
from tests.harness.browser import log_in, open_page
from tests.harness.console import Console

pytestmark = pytest.mark.drill

PATIENCE = 40_000


def declare(page):
    page.goto("/scenarios/indifferent/clone/")
    page.get_by_label("Name").fill("ours")
    page.get_by_role("button", name="Create scenario").click()
    page.get_by_role("link", name="Add a feature").click()
    page.get_by_label("Name", exact=True).fill("commuting")
    page.get_by_role("button", name="Save").last.click()
    expect(page.get_by_role("link", name="Edit the feature commuting")).to_be_visible()
    address = page.url.partition("#")[0]
    links = page.locator("a[href*='/persona/?name=']").evaluate_all("links => links.map(link => link.href)")
    for link in links:
        page.goto(link)
        page.get_by_label("Another term").select_option("commuting")
        page.get_by_label("Times", exact=True).select_option("priority")
        page.get_by_role("button", name="Add the term").click()
        page.locator("[name='preferences.done.commuting*priority']").fill("-6")
        page.locator("[name='preferences.done.priority']").fill("3")
        page.get_by_role("button", name="Save").last.click()
        expect(page.get_by_role("link", name="Add a feature")).to_be_visible()
    return Scenario.model_validate(tomllib.loads(page.request.get(f"{address}export.toml").text()))


def simulate(page):
    page.goto("/policies/new/?algorithm=linucb")
    page.get_by_label("Declarations from").select_option("ours")
    expect(page.locator("#offered")).to_contain_text("commuting")
    page.get_by_label("own terms").first.check()
    page.locator("[name=terms]").fill("bias\ncommuting\npriority\ncommuting*priority")
    page.get_by_label("Name", exact=True).fill("by-commute")
    page.get_by_role("button", name="Register").click()
    page.goto("/runs/new/?scenario=ours&baseline=linucb-v1&challengers=by-commute&n_users=300&n_rounds=40")
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("#verdict")).to_contain_text("by-commute is better", timeout=PATIENCE)


def serve(console, scenario):
    token = console.run("token", "admin").stdout.strip()

    def play(visits):
        for visit in visits:
            tip_id = http.post("/score", json=visit.request).raise_for_status().json()["tip_id"]
            reaction = {"user_id": visit.request["user_id"], "tip_id": tip_id, **visit.reactions[tip_id]}
            http.post("/reward", json=reaction).raise_for_status()

    url = f"{console.url}/serve/policies/random"
    with httpx.Client(base_url=url, auth=("", token), trust_env=False) as http, ThreadPoolExecutor(2) as pool:
        list(pool.map(play, simulated_users(scenario, 0, 120, 20, 2, 0)))


def test_one_new_feature_goes_from_its_declaration_to_a_fitted_scenario(tmp_path):
    with Console(tmp_path, workers=1) as console, open_page(console.url) as page:
        log_in(page, "admin", console.password)
        scenario = declare(page)
        simulate(page)
        serve(console, scenario)

        page.goto("/logs/new/")
        page.get_by_role("link", name="From the serving log").first.click()
        page.get_by_role("button", name="Import").click()
        expect(page.get_by_role("rowheader", name="commuting")).to_be_visible(timeout=PATIENCE)
        log = page.url

        page.get_by_role("link", name="Evaluate a policy").click()
        page.get_by_label("by-commute").check()
        page.get_by_role("button", name="Evaluate").click()
        expect(page.get_by_role("main")).to_contain_text("by-commute would", timeout=PATIENCE)

        page.goto(log)
        page.get_by_role("link", name="Fit a scenario").click()
        page.get_by_role("button", name="Start fit").click()
        page.get_by_role("link", name="Open the scenario").click(timeout=PATIENCE)
        fitted = tomllib.loads(page.request.get(f"{page.url}export.toml").text())

    assert fitted["features"]["commuting"]["share"] == pytest.approx(0.5, abs=0.05)
    commonest = max(fitted["personas"], key=lambda persona: persona["weight"])
    assert commonest["preferences"]["done"]["commuting*priority"] == pytest.approx(-6, abs=2)
