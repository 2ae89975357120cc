"""The fields and columns of the files that the product writes."""

import csv
import gzip
import io
import json
import shlex
import tomllib

import pyarrow.parquet
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from tests.harness.access import staff_member
from tests.harness.experiments import real_experiment
from tests.harness.pages import csv_rows
from tests.harness.policy_service import PolicyService
from tests.harness.schedules import small_schedule
from tests.harness.tunings import urgent_scenario
from tests.harness.workbooks import workbook

# How many levels under each of these fields are keyed by names, such as those of policies, and not by fields.
KEYED_BY_NAME = {
    "comparisons": 1,
    "controls": 1,
    "explore": 1,
    "features": 1,
    "persona_breakdown": 2,
    "personas": 1,
    "reward_terms": 1,
    "services": 1,
    "shares": 1,
}


def fields(value, path, keyed=KEYED_BY_NAME, names=0):
    """The path of every field in a JSON value, such as `summary.*.regret` and `events[].reward`."""
    if isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]", keyed)
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = f"{path}.{'*' if names else key}"
            yield inner
            yield from fields(item, inner, keyed, names - 1 if names else keyed.get(key, 0))


def run(words):
    call_command(*shlex.split(words), stdout=io.StringIO(), stderr=io.StringIO())


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def result_of(words, folder):
    run(f"{words} --out={folder}/out.json")
    return read(folder / "out.json")


def logged_in():
    client = Client()
    client.force_login(staff_member("maintainer"))
    return client


def _run_fields(result):
    return fields(result, "result", KEYED_BY_NAME | {"summary": 1})


def run_result(folder):
    usual = result_of("simulate", folder)
    yield from _run_fields(usual)
    yield f"result.format is {usual['format']}"
    for name, value in usual["config"].items():
        if name != "engine_version":
            yield f"result.config.{name} is {json.dumps(value)} by default"
    small = "simulate --n-users=2 --n-rounds=2"
    with PolicyService() as service:
        yield from _run_fields(result_of(f"{small} --ml-url={service.url}", folder))
    answer = shlex.quote(json.dumps({"action": "done", "dwell_ms": 45000, "reason": "It is quick."}))
    judged = result_of(f"{small} --judge-command={shlex.quote(f'echo {answer}')}", folder)
    yield from _run_fields(judged)
    yield f"a judge's command may print {answer}, which gives {judged['events'][0]['action']}"


# It has every field of a study and of an inline policy, and every way to declare a feature. Most users leave.
STUDY = """
name = "Mine"
n_users = 30
n_rounds = 6
history_rounds = 1
tasks_per_round = 4
seed = 1
min_effect = 0.02
judge = "rule"
scenario = "world.toml"

[[policies]]
name = "inline"
description = "Reads all that it can."
algorithm = "linucb"
parameters = { alpha = 0.5, ridge = 2, intercept = 1, forgetting = 0.01 }
terms = ["bias", "plan=paid", "commuting*effort", "channel=call", "times_shown", "fatigue"]
features = { effort = { of = "task", low = 0, high = 100 } }
playbook = ["when commuting, avoid tasks where effort is at least 30"]

[[policies]]
name = "usual"
algorithm = "egreedy"
feature_set = "detailed"
"""
WORLD = """
name = "world"
tasks = [{ titles = ["a"] }, { titles = ["b"] }, { titles = ["c"] }, { titles = ["d"] }]
backlog = { arrivals_per_day = 2, round_hours = 6, rest_hours = 12, cap = 6 }

[features]
commuting = { of = "context", share = 0.5, description = "On the way to work." }
effort = { of = "task", low = 2, high = 90 }
channel = { of = "task", levels = { call = 1, text = 2 } }
plan = { of = "user", levels = ["free", "paid"] }

[[personas]]
name = "Commuter"
features.plan.levels = { free = 1, paid = 3 }
preferences.done = { "commuting*channel=call" = 2, times_shown = -1 }
preferences.quit = { bias = -1, fatigue = 1 }
"""


def _study_result(folder):
    (folder / "study.toml").write_text(STUDY)
    (folder / "world.toml").write_text(WORLD)
    return result_of(f"simulate --config={folder}/study.toml", folder)


def study_files(folder):
    """A field that had gone would be refused as unknown."""
    result = _study_result(folder)
    yield from fields(tomllib.loads(STUDY), "study")
    yield from fields(tomllib.loads(WORLD), "scenario", keyed={})
    yield from _run_fields(result)
    yield from (f"an event has the feature {name}" for name in result["events"][0]["features"])
    yield from _downloads(result["run_id"])


def training_result(folder):
    run_id = result_of("simulate --n-users=60 --n-rounds=8 --policies egreedy-v1 --no-events", folder)[
        "run_id"
    ]
    result = result_of(f"policy train mine --run={run_id} --terms bias priority", folder)
    yield from fields(
        {key: value for key, value in result.items() if key not in ("prior", "check")}, "result"
    )
    yield from (f"{name} is {value} by default" for name, value in result["parameters"].items())


def judging_files(folder):
    out = f"--out={folder}/X.json"
    run(f"simulate --phase=score --n-users=2 --n-rounds=2 {out}")
    requests = read(folder / "X-requests.json")
    yield from fields(requests, "requests")
    yield from {"plan.wave", "plan.n_waves"} & set(fields(read(folder / "X-plan.json"), "plan"))
    responses = {each["id"]: "snooze" for each in requests}
    responses[requests[0]["id"]] = {"action": "done", "dwell_ms": 45000}
    (folder / "X-responses.json").write_text(json.dumps(responses))
    run(f"simulate --phase=reward --plan={folder}/X-plan.json {out}")
    yield from (f"a response may give {event['action']}" for event in read(folder / "X.json")["events"])


def nightly_result(folder):
    small_schedule()
    result = result_of("nightly run --schedule=small --date=2026-01-10", folder)
    del result["night"]["findings"]  # open to change
    return _run_fields(result)


def rollout_files(folder):
    run(f"rollout prompt --seed=0 --output-file={folder}/prompt.json")
    yield from fields(read(folder / "prompt.json"), "prompt")
    # The second item is no position, so that the episode has a problem too.
    (folder / "plan.json").write_text('[0, "none", 1]')
    for name, flags in {
        "replay": f"--completion-file={folder}/plan.json",
        "monitor": f"--action-plan-file={folder}/plan.json",
        "evaluate": "--completion-command='echo [$OO_SEED, 0, 0]' --label=mine",
    }.items():
        run(f"rollout {name} {flags} --seeds=3 --n-rounds=3 --output-dir={folder}/{name}")
        result = read(folder / name / "result.json")
        yield from fields(result, "result")
        yield from (f"{name} writes result.{field}" for field in result)
        episode = read(folder / name / "episode-3.json")
        yield from fields(episode, "episode")
    yield f"a command finds {episode['steps'][0]['position']} in OO_SEED for seed 3"


def tuning_result(folder):
    (folder / "urgent.json").write_text(json.dumps(urgent_scenario()))
    rules = ["prefer priority 4", "be nice"]  # one to pass, and one to be rejected
    edits = {"edits": [{"kind": "add", "rule": rule, "rationale": "It looked good."} for rule in rules]}
    (folder / "edits.json").write_text(json.dumps(edits))
    result = result_of(
        f"tune --policy=random --scenario={folder}/urgent.json --n-users=100 --n-rounds=8 --n-samples=2 "
        f"--proposer-command='cat {folder}/edits.json'",
        folder,
    )
    open_to_change = ("ending", "sentence", "caveats", "training", "contrasts")
    return fields({key: value for key, value in result.items() if key not in open_to_change}, "result")


def experiment_files(folder):
    # `new` helps on phones and harms elsewhere, so that there are segments and a candidate.
    rows = ["visitor_id,cell,treatment,outcome,propensity_old,propensity_new,device"]
    for number in range(200):
        treatment, device = ("old", "new")[number % 2], ("phone", "desktop")[number // 2 % 2]
        outcome = number // 4 % 2 if treatment == "old" else int(device == "phone")
        rows.append(f"v{number},explore,{treatment},{outcome},0.5,0.5,{device}")
    (folder / "round.csv").write_text("\n".join(rows))
    analysis = result_of(
        f"experiment analyze {folder}/round.csv --control=old --sustained-rounds=1 "
        f"--effects={folder}/effects.csv --next-plan={folder}/plan.json",
        folder,
    )
    yield from fields(analysis, "analysis")
    yield from fields(read(folder / "plan.json"), "plan")
    effects = csv.reader((folder / "effects.csv").read_text(encoding="utf-8-sig").splitlines())
    yield from (f"effects: {column}" for column in next(effects))
    address = f"{real_experiment().get_absolute_url()}rounds/1/assignments/"
    visitors = SimpleUploadedFile("visitors.csv", b"visitor_id,device\na,phone\n")
    yield from (f"assignments: {each}" for each in csv_rows(logged_in().post(address, {"file": visitors}))[0])


def log_evaluation(folder):
    rows = [f"{'ab'[row % 2]},{int(row % 3 == 0)},0.5,{row % 5}" for row in range(400)]
    (folder / "log.csv").write_text("\n".join(["item,click,p,age", *rows]))
    columns = "--action=item --reward=click --propensity=p --context age"
    return fields(result_of(f"logs evaluate {folder}/log.csv {columns} --target=uniform", folder), "result")


def log_formats(folder):
    """Each file has two decisions, with the rewards 1 and 0."""
    decision = {"_label_Action": 1, "_label_probability": 0.5, "_labelIndex": 0, "a": [1, 2]}
    lines = [json.dumps(decision | {"_label_cost": cost, "c": {"_multi": [{}, {}]}}) for cost in (-1, 0)]
    costs = workbook(other=[["a", "b"], [1, 2]], log=[["item", "cost", "p"], ["a", -1, 0.5], ["b", 0, 0.5]])
    for name, content, flags in (
        ("cb.vw", b"1:-1:0.5 | a\n2:0:0.5 | b\n", ""),
        ("cb_adf.vw", b"shared | u\n0:-1:0.5 | a\n| b\n\nshared | u\n| a\n0:0:0.5 | b\n", ""),
        ("log.dsjson.gz", gzip.compress("\n".join(lines).encode()), ""),
        ("costs.xlsx", costs, "--sheet=log --action=item --cost=cost --propensity=p"),
    ):
        (folder / name).write_bytes(content)
        result = result_of(f"logs evaluate {folder}/{name} {flags}", folder)
        yield f"{name} has {result['rows']} decisions, with a mean reward of {result['logged_mean']}"


def event_downloads(folder):
    return _downloads(result_of("simulate", folder)["run_id"])


def _downloads(run_id):
    client, address = logged_in(), f"/runs/{run_id}/events"
    yield from (f"csv: {column}" for column in csv_rows(client.get(f"{address}.csv"))[0])
    schema = pyarrow.parquet.read_schema(io.BytesIO(client.get(f"{address}.parquet").getvalue()))
    yield from (f"parquet: {column}" for column in schema.names)
