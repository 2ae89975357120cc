"""What every new installation has: policies, scenarios and roles."""

import json

from django.apps import apps
from django.contrib.auth.models import Group

from tests.harness.api import Caller
from tests.harness.serving import ServeCaller, candidate, reward_body, score_body
from tests.release.surface.files import fields, result_of


def policies(folder):
    serve = ServeCaller("analyst")
    for name, definition in apps.get_model("policies.PolicyVersion").objects.values_list(
        "name", "definition"
    ):
        yield f"{name} is {definition['algorithm']}"
        yield from (f"{name} has {key} = {value}" for key, value in definition["parameters"].items())
        if definition["feature_set"]:
            # The weights after one reward are its features, scaled: they show their order and their values.
            serve.post(f"/policies/{name}/reward", reward_body(day_of_week=2))
            theta = " ".join(f"{weight:z.4f}" for weight in serve.get(f"/policies/{name}/stats/ada")["theta"])
            yield f"{name} has the features {definition['feature_set']}, and from one reward learns {theta}"


KEYED_IN_A_SCENARIO = ("done", "dwell", "features", "levels", "quit", "snooze")


def scenarios(folder):
    api = Caller("viewer")
    for name in [each["name"] for each in api.every_item("/scenarios")]:
        yield f"ships {name}"
    # This one has every key, `later` too, and what is exported must also be read.
    exported = api.get("/scenarios/drift")
    yield from (key for key in fields(exported, "file", keyed={}) if key.count(".") <= 3)
    (folder / "drift.json").write_text(json.dumps(exported | {"name": "mine"}))
    events = result_of(f"simulate --scenario={folder}/drift.json --n-users=40", folder)["events"]
    hours = [event["hour"] for event in events]
    yield f"simulates the hours {min(hours)} to {max(hours)}"
    for name in ("backlog", "commute", "notifications"):
        yield from fields(api.get(f"/scenarios/{name}"), "file", dict.fromkeys(KEYED_IN_A_SCENARIO, 1))
    yield f"a backlog by default {json.dumps(api.get('/scenarios/backlog')['backlog'], sort_keys=True)}"
    yield f"rewards by default {json.dumps(api.get('/scenarios/default')['rewards'], sort_keys=True)}"


DEFAULT_TERMS = """bias,priority,overdue,age,fresh,hour,morning,evening,hour sin,hour cos,weekday,weekend,\
weekday sin,weekday cos,times_shown,fatigue"""
RULES = [
    "from 22:00 to 06:00, avoid overdue tasks",
    "on Monday to Thursday, prefer priority 1-2",
    "before 09:00, prefer tasks at least 2 and under 7 days old",
    "when not commuting, prefer tasks where channel is not call",
    "when plan is free or paid, avoid tasks where effort is at least 20 and under 30",
    "when fatigue is at least 0.3, avoid tasks where times_shown is at least 3",
    'on weekends, prefer tasks where channel is "by hand"',
]


def terms_and_rules(folder):
    api, serve = Caller("maintainer"), ServeCaller("analyst")
    terms = [*DEFAULT_TERMS.split(","), "commuting", "effort", "channel=call", "commuting*effort"]
    features = {
        "commuting": {"of": "context", "share": 0.5},
        "plan": {"of": "user", "levels": ["free", "paid"]},
        "effort": {"of": "task", "low": 10, "high": 50},
        "channel": {"of": "task", "levels": ["call", "by hand"]},
    }
    policy = {"name": "mine", "algorithm": "linucb", "terms": terms, "features": features, "playbook": RULES}
    registered = api("POST", "/policies", policy)
    assert registered.status_code == 201, registered.content
    yield from (
        f"{typed} is shown as {shown}"
        for typed, shown in zip(RULES, registered.json()["playbook"], strict=True)
    )

    # After a tip that was dismissed, so that the user remembers something. A weight shows its term's value.
    context = {"hour_of_day": 9, "day_of_week": 5, "commuting": True, "plan": "paid"}
    request = score_body(context=context, candidates=[candidate(effort=20, channel="call", is_overdue=True)])
    for name, reaction in (("random", {"action": "dismiss"}), ("mine", {"reward": 1})):
        serve.post(f"/policies/{name}/score", request)
        serve.post(f"/policies/{name}/reward", {"user_id": "ada", "tip_id": "t1"} | reaction)
    theta = serve.get("/policies/mine/stats/ada")["theta"]
    yield from (f"{term} is {weight / theta[0]:z.3f}" for term, weight in zip(terms, theta, strict=True))


def roles(folder):
    return Group.objects.values_list("name", flat=True)
