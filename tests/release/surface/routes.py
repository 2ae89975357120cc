"""What the console answers over HTTP, and what it sends to a policy service."""

from django.test import Client

from tests.harness.api import Caller
from tests.harness.policy_service import PolicyService
from tests.harness.serving import ServeCaller, candidate, reward_body, score_body
from tests.release.pins import requires
from tests.release.surface.files import fields, logged_in, result_of


def api(folder):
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


def remote_calls(folder):
    with PolicyService() as service:
        result_of(f"simulate --n-users=1 --n-rounds=1 --ml-url={service.url}", folder)
    for call in service.calls:
        yield from fields(call.body, f"POST {call.path} body")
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
