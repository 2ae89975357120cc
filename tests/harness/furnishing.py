"""Fills a real console with one of everything, through its own forms and API."""

from dataclasses import dataclass

from playwright.sync_api import expect

from tests.harness.crawl import PATIENCE
from tests.harness.programs import wait_until

# Plotly would obey the first two tags, and a browser all of them.
MARKUP = '<b>x</b><a href="/planted">y</a></script><img src=planted>'
RUN, PERSONA, TASK = (f"{kind} {MARKUP}" for kind in ("Run", "Rebel", "Task"))


@dataclass(frozen=True)
class Furniture:
    run: str  # the address of a run whose challenger wins overall and harms `PERSONA`
    comparison: str
    starts: tuple[str, ...]  # the home page, and the pages and states that no link is sure to lead to


def furnish(console, page):
    headers = {"Authorization": f"Bearer {console.run('token', 'admin').stdout.strip()}"}

    def api(path, body=None):
        response = page.request.fetch(
            f"/api/v1{path}", method="GET" if body is None else "POST", data=body, headers=headers
        )
        assert response.ok, response.text()
        return response.json()

    scenario = api("/scenarios", _with_a_rebel(api("/scenarios/default")))["name"]
    tiny = api("/runs", {})["id"]
    body = {
        "name": RUN,
        "scenario": scenario,
        "policies": ["random", "priority-first", "linucb-v1"],
        "n_users": 300,
    }
    run = api("/runs", body)["id"]
    wait_until(lambda: all(api(f"/runs/{each}")["status"] == "done" for each in (tiny, run)), "the runs")

    page.goto(f"/runs/{run}/notes/")
    page.get_by_label("Notes").fill(f"Notes {MARKUP}")
    page.get_by_label("Tags").fill("launch, q3")
    page.get_by_label("Tags").press("Enter")
    page.wait_for_url(f"**/{run}/*")

    page.goto("/sweeps/new/?policy=linucb-v1")
    page.get_by_label("(alpha)").fill("0.1, 0.3, 3")
    page.get_by_label("Users", exact=True).fill("200")
    page.get_by_label("Rounds").fill("20")
    page.get_by_role("button", name="Start sweep").click()
    expect(page.locator(".chart").first).to_be_visible(timeout=PATIENCE)

    page.goto("/scenarios/")
    own_scenario = page.get_by_role("link", name=scenario).first.get_attribute("href")
    result, comparison = f"/runs/{run}/", f"/runs/compare/?run={run}&run={tiny}"
    return Furniture(result, comparison, ("/", result, f"/runs/{tiny}/", comparison, own_scenario))


def _with_a_rebel(scenario):
    """Most people like urgent tasks, and a few cannot stand them."""
    most = {"name": "Keen", "weight": 0.85, "preferences": {"done": {"bias": -1.5, "priority": 3}}}
    rebel = {"name": PERSONA, "weight": 0.15, "preferences": {"done": {"bias": 1.5, "priority": -3}}}
    return scenario | {
        "name": "rebels",
        "personas": [scenario["personas"][0] | each for each in (most, rebel)],
        "tasks": [kind | {"titles": [TASK]} for kind in scenario["tasks"]],
    }
