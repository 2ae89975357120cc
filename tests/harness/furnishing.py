"""Fills a real console through its own forms and API: with a few runs, or with one of everything."""

import json
import re
import shlex
from dataclasses import astuple, dataclass

from playwright.sync_api import expect

from tests.harness.crawl import PATIENCE
from tests.harness.logs import engine_log, log_rows
from tests.harness.policy_service import PolicyService
from tests.harness.programs import wait_until
from tests.harness.serving import candidate, reward_body, score_body

# Plotly would obey the first two tags, and a browser all of them.
MARKUP = '<b>x</b><a href="/planted">y</a></script><img src=planted>'
RUN, PERSONA, TASK = (f"{kind} {MARKUP}" for kind in ("Run", "Rebel", "Task"))


@dataclass(frozen=True)
class Furniture:
    run: str  # the address of a run whose challenger wins overall and harms `PERSONA`
    tiny_run: str
    comparison: str
    evaluation: str


class _Api:
    def __init__(self, console, page):
        self.page = page
        self.headers = {"Authorization": f"Bearer {console.run('token', 'admin').stdout.strip()}"}

    def __call__(self, path, body=None):
        response = self.page.request.fetch(
            f"/api/v1{path}", method="GET" if body is None else "POST", data=body, headers=self.headers
        )
        assert response.ok, response.text()
        return response.json()


def furnish(console, page):
    api = _Api(console, page)
    scenario = api("/scenarios", _with_a_rebel(api("/scenarios/default")))["name"]
    tiny = api("/runs", {})["id"]
    body = {
        "name": RUN,
        "scenario": scenario,
        "policies": ["random", "priority-first", "linucb-v1"],
        "n_users": 300,
    }
    run = api("/runs", body)["id"]
    evaluation = _evaluate(console, page, scenario)
    wait_until(lambda: all(api(f"/runs/{each}")["status"] == "done" for each in (tiny, run)), "the runs")
    return Furniture(f"/runs/{run}/", f"/runs/{tiny}/", f"/runs/compare/?run={run}&run={tiny}", evaluation)


def furnish_the_rest(console, page, furniture):
    """The addresses of the home page, and of the pages and states that no link is sure to lead to."""
    api = _Api(console, page)
    run = furniture.run.split("/")[2]
    waiting = api("/runs", {"judge": "file", "wave_rounds": 5})["id"]
    wait_until(lambda: api(f"/runs/{waiting}")["status"] == "waiting", "the run that is judged by file")

    page.goto(f"/runs/{run}/notes/")
    page.get_by_label("Notes").fill(f"Notes {MARKUP}")
    page.get_by_label("Tags").fill("launch, q3")
    page.get_by_label("Tags").press("Enter")
    page.wait_for_url(f"**/{run}/*")

    page.goto("/sweeps/new/?policy=linucb-v1")
    page.get_by_label("(alpha)").fill("0.1, 0.3, 3")
    page.get_by_label("Users", exact=True).fill("200")
    page.get_by_label("Rounds", exact=True).fill("20")
    page.get_by_role("button", name="Start sweep").click()
    expect(page.locator(".chart").first).to_be_visible(timeout=PATIENCE)

    page.goto("/policies/linucb-v1/new-version/")
    page.get_by_label("Name").fill("linucb-calm")
    page.get_by_label("Playbook").fill("from 20:00, avoid overdue tasks")
    page.get_by_role("button", name="Register").click()
    page.wait_for_url("**/policies/linucb-calm/")

    experiments = _start_experiments(page)
    _add_a_night_with_an_alert(console, page, api)
    _tune(console)
    _train(console, page, api, run)
    _serve(page, api.headers)
    remote = _add_a_faulty_service(page, api)
    logs = _add_a_log(page)
    promoted = _promote_and_roll_back(page, run)
    live = _try_a_policy_live(console, page, api)

    page.goto(experiments[0])
    expect(page.locator("#truth")).to_be_visible(timeout=PATIENCE)

    page.goto("/scenarios/")
    own_scenario = page.get_by_role("link", name="rebels").first.get_attribute("href")
    starts = ("/", *astuple(furniture), own_scenario, "/policies/linucb-v1/", f"/runs/{waiting}/")
    return (*starts, *remote, *promoted, *live, *logs, *experiments)


def _start_experiments(page):
    """The addresses of a simulated one, whose tiny round is still being fitted, and of a real one."""
    page.goto("/experiments/new/?n_visitors=90&forest=small&visit_tips=1")
    page.get_by_role("button", name="Create experiment").click()
    page.get_by_role("button", name="Advance one round").click()
    simulated = page.url
    page.goto("/experiments/calibrations/new/?n_experiments=2&n_rounds=1&n_visitors=90&forest=small")
    page.get_by_role("button", name="Start calibration").click()
    page.goto("/experiments/new/?source=real&treatments=new&metric=revenue")
    page.get_by_role("button", name="Create experiment").click()
    expect(page.locator("#next")).to_be_visible(timeout=PATIENCE)
    return simulated, page.url


def _evaluate(console, page, scenario):
    """The address of an evaluation with a failed episode, and markup in its completions."""
    command = f"test $OO_SEED != 1 && echo {shlex.quote(f'{MARKUP} [0, 1, 99]')}"
    flags = ["--completion-command", command, "--scenario", scenario, "--n-rounds=3", "--label", RUN]
    console.run("rollout", "evaluate", *flags, "--output-dir", str(console.home / "rollouts"))
    page.goto("/evaluations/")
    return page.get_by_role("link", name=RUN).get_attribute("href")


def _add_a_night_with_an_alert(console, page, api):
    """It recommends a policy, and that cannot be delivered, since email is not set up."""
    page.goto("/alerts/recipients/new/")
    page.get_by_label("Email address").fill("on-call@example.com")
    page.get_by_label("Note").fill(f"Note {MARKUP}")
    page.get_by_role("button", name="Add recipient").click()
    page.wait_for_url("**/alerts/")
    rebels = _with_a_rebel(api("/scenarios/default"))
    api("/scenarios", rebels | {"name": "keen", "personas": [rebels["personas"][0] | {"weight": 1}]})
    page.goto("/nightly/1/edit/")
    page.check("[name=scenario][value=keen]")
    page.get_by_label("Rounds", exact=True).fill("20")
    page.get_by_label("Nights before recommending").fill("1")
    page.get_by_role("button", name="Save schedule").click()
    page.wait_for_url("**/nightly/")
    night = console.run("nightly", "run")
    assert night.returncode == 0, night.stderr
    page.goto("/alerts/")
    expect(page.get_by_text("Failing")).not_to_have_count(0)


def _tune(console):
    """A staged proposal, with markup in its rationale and in a rejected edit."""
    edits = [{"kind": "add", "rule": rule, "rationale": MARKUP} for rule in ("prefer priority 4", MARKUP)]
    flags = ["--proposer-command", f"printf %s {shlex.quote(json.dumps({'edits': edits}))}", "--n-users=300"]
    tuned = console.run("tune", "--policy=random", "--scenario=keen", *flags)
    assert "Adopt or reject" in tuned.stdout, tuned.stdout + tuned.stderr


def _train(console, page, api, run):
    trained = console.run("policy", "train", "trained-v1", f"--run={run}", "--terms", "priority", "overdue")
    assert "Registered" in trained.stdout, trained.stdout + trained.stderr
    _serve(page, api.headers, "/serve/policies/trained-v1")


def _serve(page, headers, root="/serve"):
    user, tip = f"User {MARKUP}", f"Tip {MARKUP}"
    for action, body in (
        ("score", score_body(user_id=user, candidates=[candidate(tip)])),
        ("reward", reward_body(user_id=user, tip_id=tip)),
    ):
        response = page.request.post(f"{root}/{action}", data=body, headers=headers)
        assert response.ok, response.text()


def _try_a_policy_live(console, page, api):
    """The addresses of Live's two views, of a practice trial that ended, and of a real one that runs."""
    played = console.run("traffic", "--url", console.url, "--trial=random", "--n-users=80", "--n-rounds=2")
    assert played.returncode == 0, played.stderr
    practice = api("/trials")["items"][0]["id"]
    wait_until(lambda: api(f"/trials/{practice}")["users"] == 80, "the practice trial's users", pause=0.5)
    api(f"/trials/{practice}/stop", {})
    terms = {"challenger": "linucb-v1", "share": 0.25, "reward_wait_seconds": 1, "reason": f"Reason {MARKUP}"}
    real = api("/trials", terms)["id"]
    _serve(page, api.headers, "/serve/active")
    wait_until(lambda: api("/live")["total"]["answered"], "the daily sums", pause=0.2)
    return "/live/", "/live/?simulated=true", f"/trials/{practice}/", f"/trials/{real}/"


def _add_a_faulty_service(page, api):
    """The addresses of its policy, with a failed check, and of a run with samples of failures."""
    with PolicyService(refuses_rewards=True) as service:
        page.goto("/policies/remote/new/")
        page.get_by_label("Name").fill("theirs")
        page.get_by_label("Base URL").fill(service.url)
        page.get_by_label("Base URL").press("Enter")
        page.get_by_role("button", name="Check conformance").click()
        expect(page.locator("#conformance")).to_contain_text("Checked on", timeout=PATIENCE)
        run = api("/runs", {"policies": ["random", "theirs"], "n_users": 6, "n_rounds": 2})["id"]
        wait_until(lambda: api(f"/runs/{run}")["status"] == "done", "the remote run")
    return "/policies/theirs/", f"/runs/{run}/"


def _add_a_log(page):
    """The addresses of an unconfirmed upload and of a fitted scenario. The log is the smallest that fits.

    The forms are posted directly, since drawing their pages would take far longer than the work.
    """
    rows = log_rows(engine_log(n_users=100, n_rounds=5, tasks_per_round=2))
    text = "".join(f"{json.dumps(row | {MARKUP: 1})}\n" for row in rows)
    file = {"name": "tips.jsonl", "mimeType": "application/jsonl", "buffer": text.encode()}
    token = page.locator("[name=csrfmiddlewaretoken]").first.input_value()

    def post(path, **fields):
        response = page.request.post(path, multipart=fields, headers={"X-CSRFToken": token}, max_redirects=0)
        assert response.status == 302, response.text()
        return response.headers["location"]

    def link_on(path, pattern):
        def find():
            return re.search(f'href="({pattern})"', page.request.get(path).text())

        return wait_until(find, f"a link to {pattern}", pause=0.2)[1]

    unconfirmed, upload = (post("/logs/new/", file=file) for _ in range(2))
    columns = {name: name for name in ("reward", "propensity", "time", "hour", "candidates")}
    columns |= {"action": "tip_id", "reaction": "action", "dwell": "dwell_ms", "user": "user_id"}
    log = post(upload, name=f"Log {MARKUP}", dwell_unit="ms", **columns)
    post(link_on(log, f"{log}evaluate/"), choice="uniform")
    return unconfirmed, link_on(post(f"{log}fit/", name=f"Fitted to {MARKUP}"), r"/scenarios/\d+/")


def _promote_and_roll_back(page, run):
    """The addresses of both records. The active policy ends as it began."""
    page.goto(f"/promotions/from/{run}/?policy=priority-first")
    page.get_by_label("Reason").fill(f"Reason {MARKUP}")
    page.get_by_role("button", name="Promote priority-first").click()
    page.wait_for_url("**/promotions/1/")
    page.get_by_role("button", name="Roll back").click()
    page.wait_for_url("**/promotions/2/")
    return "/promotions/1/", "/promotions/2/"


def _with_a_rebel(scenario):
    """Most people like urgent tasks, and a few cannot stand them."""
    most = {"name": "Keen", "weight": 0.85, "preferences": {"done": {"bias": -1.5, "priority": 3}}}
    rebel = {"name": PERSONA, "weight": 0.15, "preferences": {"done": {"bias": 1.5, "priority": -3}}}
    return scenario | {
        "name": "rebels",
        "personas": [scenario["personas"][0] | each for each in (most, rebel)],
        "tasks": [kind | {"titles": [TASK]} for kind in scenario["tasks"]],
    }
