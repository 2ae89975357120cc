"""The fields and columns of the files that the product writes."""

import csv
import io
import json
import shlex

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

# How many levels under each of these fields are keyed by names, such as those of policies, and not by fields.
KEYED_BY_NAME = {
    "comparisons": 1,
    "controls": 1,
    "explore": 1,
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
    open_to_change = ("ending", "sentence", "training", "contrasts")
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


def event_downloads(folder):
    client, address = logged_in(), f"/runs/{result_of('simulate', folder)['run_id']}/events"
    yield from (f"csv: {column}" for column in csv_rows(client.get(f"{address}.csv"))[0])
    schema = pyarrow.parquet.read_schema(io.BytesIO(client.get(f"{address}.parquet").getvalue()))
    yield from (f"parquet: {column}" for column in schema.names)
