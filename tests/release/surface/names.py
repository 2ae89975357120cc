"""What every new installation has: policies, scenarios and roles."""

import json

from django.apps import apps
from django.contrib.auth.models import Group

from tests.harness.api import Caller
from tests.harness.serving import ServeCaller, reward_body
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
    yield f"rewards by default {json.dumps(api.get('/scenarios/default')['rewards'], sort_keys=True)}"


def roles(folder):
    return Group.objects.values_list("name", flat=True)
