"""What the console answers over HTTP, and what it sends to a policy service."""

import io
import json
import re
from urllib.parse import parse_qs, urlsplit

import pyarrow.parquet
from django.core.management import call_command
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import trials
from tests.harness.api import Caller
from tests.harness.identity_provider import IdentityProvider
from tests.harness.live import count_traffic
from tests.harness.policy_service import PolicyService, Reply
from tests.harness.receivers import Webhook
from tests.harness.schedules import small_schedule
from tests.harness.serving import ServeCaller, candidate, reward_body, score_body
from tests.release.pins import requires
from tests.release.surface.files import fields, logged_in, result_of

# The fields that the docs leave open to change, as the answers of `/api/v1` have them.
OPEN_TO_CHANGE = re.compile(
    r"/nights\S* 20\d\S*\.findings"
    r"|/trainings/{id}/result 200\.(prior|check)\b"
    r"|/tunings/{id}/result 200\.(ending|sentence|caveats|training|contrasts)\b"
)


def api(folder):
    return (fact for fact in _api() if not OPEN_TO_CHANGE.search(fact))


def _api():
    caller = Caller("analyst")
    document = caller.get("/openapi.json")
    schemas = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route, parameters = f"{method.upper()} {path}", operation.get("parameters", [])
            yield requires(route, [each["name"] for each in parameters if each.get("required")])
            for each in parameters:
                yield from _described(each["schema"], f"{route} {each['in']} {each['name']}", schemas)
            for content in operation.get("requestBody", {}).get("content", {}).values():
                yield from _described(content["schema"], f"{route} body", schemas, sent=True)
            for status, response in operation["responses"].items():
                yield f"{route} {status}"
                for content in response.get("content", {}).values():
                    yield from _described(content.get("schema", {}), f"{route} {status}", schemas)
    refused = caller("POST", "/runs", {"n_users": "many"})
    yield from fields(refused.json(), f"a bad field: {refused.status_code}")
    yield f"no token: {Client().get('/api/v1/runs').status_code}"
    yield f"no such route: {caller('GET', '/nothing').status_code}"


def _described(schema, path, schemas, sent=False):
    """The fields and allowed values in a JSON Schema, whose classes' names are private."""
    yield path
    if "$ref" in schema:
        schema = schemas[schema["$ref"].rpartition("/")[2]]
    yield from (f"{path} may be {value}" for value in schema.get("enum", ()))
    if sent and "properties" in schema:
        yield requires(path, schema.get("required", ()))
    inner = [(each, path) for kind in ("anyOf", "oneOf", "allOf") for each in schema.get(kind, ())]
    inner += [(each, f"{path}.{name}") for name, each in schema.get("properties", {}).items()]
    for key, suffix in (("items", "[]"), ("additionalProperties", ".*")):
        if isinstance(schema.get(key), dict):
            inner.append((schema[key], path + suffix))
    for each, inner_path in inner:
        yield from _described(each, inner_path, schemas, sent)


def serving(folder):
    serve = ServeCaller("analyst")
    for route in ("/active/{}", "/policies/linucb-v2/{}", "/{}", "/{}/egreedy"):
        score, reward, stats = route.format("score"), route.format("reward"), route.format("stats") + "/ada"
        answers = {
            f"POST /serve{score}": serve.post(score, score_body()),
            f"POST /serve{reward}": serve.post(reward, reward_body()),
            f"GET /serve{stats}": serve.get(stats),
        }
        for call, answer in answers.items():
            yield from fields(answer, f"{call} 200")
            yield f"{call} is answered by {answer['policy']}"

    # Unknown fields are ignored, so a field shows that it is read by being refused when it is wrong.
    sound = {
        "/score": score_body(candidates=[{key: candidate()[key] for key in ("id", "features")}]),
        "/reward": reward_body(decision_id=1, action="done", dwell_ms=1),
    }
    for path, body in sound.items():
        refused = serve("POST", path, _spoiled(body))
        for field in refused.json()["fields"]:
            yield f"POST /serve{path} reads {field}, and refuses a bad one with {refused.status_code}"
        yield requires(f"POST /serve{path}", serve("POST", path, {}).json()["fields"])

    twice = [serve.post("/reward", reward_body(), **{"Idempotency-Key": "once"}) for _ in range(2)]
    yield f"a second Idempotency-Key gives repeated = {twice[1]['repeated']}"
    for case, response in {
        "X-OO-Simulated for a real user": serve("POST", "/score", score_body(), **{"X-OO-Simulated": "1"}),
        "a body that is not JSON": serve("POST", "/score", "{"),
        "no token": Client().get("/serve/stats/ada"),
        "a viewer's score": ServeCaller("viewer")("POST", "/score", score_body()),
        "no such policy": serve("POST", "/policies/nothing/score", score_body()),
        "the oracle": serve("POST", "/policies/oracle/score", score_body()),
    }.items():
        yield f"{case}: {response.status_code}"


def _spoiled(value):
    """The same shape, with a list wherever a number or text belongs."""
    if isinstance(value, dict):
        return {key: _spoiled(item) for key, item in value.items()}
    return [_spoiled(item) for item in value] if isinstance(value, list) else []


def _sent(caller, path, body):
    response = caller("POST", path, body)
    assert response.status_code in (200, 201), response.content
    return response.json()


def remote_serving(folder):
    api, serve = Caller("maintainer"), ServeCaller("analyst")
    with PolicyService() as service:
        _sent(api, "/remote-policies", {"name": "theirs", "url": service.url})
        _sent(api, "/promotions", {"policy": "theirs", "reason": "To see it serve."})
        for status in (200, 429, 400):
            service.intercept = None
            serve.post("/active/score", score_body(context={"hour_of_day": 9, "mine": 1}))
            service.intercept = lambda call, status=status: Reply(status, {"ok": True})
            answer = serve.post("/active/reward", reward_body())
            yield from fields(answer, "a forwarded reward")
            yield f"a reward that gets a {status} is {answer['delivery']}"
        yield from fields(serve.post("/active/score", score_body()), "a fallback's score")
        looped = serve("POST", "/active/score", score_body(), **{"X-OO-Forwarded-By": "another"})
        yield f"a request that would be forwarded again: {looped.status_code}"
    for call in service.calls:
        yield from fields(call.body, f"POST {call.path} body", keyed={})
        sent = {name.lower() for name in call.headers} & {"x-oo-forwarded-by", "idempotency-key"}
        yield from (f"POST {call.path} header {name}" for name in sent)


def served_exports(folder):
    api, serve = Caller("viewer"), ServeCaller("analyst")
    serve.post(
        "/active/score", score_body(context={"hour_of_day": 9, "mine": 1}, candidates=[candidate(own=1)])
    )
    serve.post("/active/reward", reward_body())

    def export(format_):
        return api("GET", f"/served-decisions/export?format={format_}").getvalue()

    for format_ in ("jsonl", "dsjson"):
        yield from fields(json.loads(export(format_)), format_, keyed={})
    yield from (
        f"parquet: {name}" for name in pyarrow.parquet.read_schema(io.BytesIO(export("parquet"))).names
    )


def metrics_and_alerts(folder):
    """With a night and a running trial, since a metric without a sample shows no labels."""
    api = Caller("maintainer")
    with Webhook() as webhook:
        recipient = _sent(api, "/recipients", {"address": webhook.url})
        _sent(api, f"/recipients/{recipient['id']}/test", {})
        yield from (f"a webhook's POST has {key}" for key in {"text"} & webhook.accepted[0].keys())
        api("DELETE", f"/recipients/{recipient['id']}")
    small_schedule()
    call_command("nightly", "run", "--schedule=small", "--date=2026-01-10", stdout=io.StringIO())
    _sent(api, "/runs", {})
    trials.play(trials.started(), 0, range(80))
    count_traffic()
    for family in text_string_to_metric_families(api.client.get("/metrics").text):
        if not family.name.endswith("_created"):
            yield f"{family.name} is a {family.type}"
            for sample in family.samples:
                yield from (f"{sample.name} has the label {label}" for label in sample.labels)


def sign_on(folder):
    client = Client()
    with IdentityProvider() as provider, provider.in_use():
        there = client.get("/login/sso/").url
        client.get(provider.authorize(there))
    yield f"redirects to {urlsplit(parse_qs(urlsplit(there).query)['redirect_uri'][0]).path}"
    yield f"asks for {parse_qs(urlsplit(there).query)['scope'][0]}"
    yield f"then GET /runs/ {client.get('/runs/').status_code}"


def remote_calls(folder):
    with PolicyService() as service:
        result_of(f"simulate --n-users=1 --n-rounds=1 --ml-url={service.url}", folder)
        for scenario in ("backlog", "commute"):
            result_of(
                f"simulate --n-users=1 --n-rounds=1 --ml-url={service.url} --scenario={scenario}", folder
            )
    for call in service.calls:
        yield from fields(call.body, f"POST {call.path} body", keyed={})
        sent = {name.lower() for name in call.headers} & {"x-oo-simulated", "idempotency-key"}
        yield from (f"POST {call.path} header {name}" for name in sent)
        yield f"POST {call.path} names a user who begins with {call.user_id[:4]}"


def pages(folder):
    run_id = result_of("simulate", folder)["run_id"]
    yield f"GET /runs/{{id}}/ {logged_in().get(f'/runs/{run_id}/').status_code}"
    health = Client().get("/healthz")
    yield f"GET /healthz without workers: {health.status_code}, {health.json()['status']}"
    yield from (
        f"GET /healthz {name}.status" for name, each in health.json()["checks"].items() if "status" in each
    )
