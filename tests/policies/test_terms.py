"""A policy's own terms and declared features, by API and by form."""

import pytest

from policies.algorithms.catalog import survey_algorithms
from policies.selectors import version_named
from simulations.records.scenario import Scenario
from simulations.scenarios.services import create_scenario
from simulations.sweeps.forms import register_url
from simulations.sweeps.requests import freeze
from tests.harness.api import Caller, refusal
from tests.harness.declared_worlds import BY_CHANNEL, FEATURES, task_world
from tests.harness.runs import finished_run

BODY = BY_CHANNEL | {"features": FEATURES}
RULE = "when commuting, avoid tasks where channel is call"


@pytest.fixture
def api(db):
    return Caller("maintainer")


def values_of(form):
    return {field.name: field.value() or "" for field in form}


def test_the_api_registers_a_policy_with_the_features_that_it_reads(api):
    response = api("POST", "/policies", BODY | {"playbook": [RULE]})
    assert (response.status_code, response["Location"]) == (201, "/api/v1/policies/by-channel")
    policy = api.get("/policies/by-channel")
    assert policy == response.json() == api.every_item("/policies?limit=3")[-1]
    assert (policy["terms"], policy["playbook"]) == (BODY["terms"], [RULE])
    assert policy["features"] == {name: FEATURES[name] for name in ("channel", "commuting")}
    assert (policy["parameters"], policy["active"]) == ({"alpha": 0.5, "ridge": 1}, False)
    assert api.get("/policies/egreedy-v1")["active"]
    assert list(refusal(api("POST", "/policies", BODY), 422)["fields"]) == ["name"]
    refusal(api("GET", "/policies/nobody"), 404)


def test_the_api_names_what_is_wrong_and_stores_nothing(api):
    for change, field, cause in [
        ({"features": {}}, "terms", "'channel'"),
        ({"feature_set": "base"}, "terms", "not both"),
        ({"terms": ["effort", "effort"]}, "terms", "repeated"),
        ({"terms": ["effort"] * 65}, "terms", "at most 64"),
        ({"features": {"hour": FEATURES["effort"]}}, "features", "default"),
        ({"algorithm": "oracle"}, "algorithm", "oracle"),
        ({"playbook": ["prefer tasks where channel is fax"]}, "playbook", "no level 'fax'"),
        ({"playbook": ["prefer nonsense"]}, "playbook", "not understood"),
        ({"remote": {}}, "remote", "no such field"),
    ]:
        assert cause in refusal(api("POST", "/policies", BODY | change), 422)["fields"][field]
    assert version_named("by-channel") is None


def test_the_form_takes_declarations_from_a_scenario_and_versions_keep_them(staff_client):
    features = FEATURES | {"<b>x": {"of": "task", "share": 0.5}}
    create_scenario(Scenario(**task_world(features)), None, "")
    page = staff_client.get("/policies/new/?features=planted")
    assert "<code>channel=call</code>" in page.text
    fields = values_of(page.context["form"]) | {
        "name": "mine",
        "algorithm": "linucb",
        "terms": "channel=call\r\n\r\n<b>x",
    }
    assert list(staff_client.post("/policies/new/", fields).context["form"].errors) == ["terms"]
    fields |= {"feature_set": "own terms", "playbook": RULE}
    detail = staff_client.post("/policies/new/", fields, follow=True)
    first = version_named("mine").spec
    assert (first.terms, list(first.features)) == (("channel=call", "<b>x"), ["<b>x", "channel", "commuting"])
    assert "call, desk, text" in detail.text
    for text in (page.text, detail.text, staff_client.get("/policies/?q=channel").text):
        assert ("&lt;b&gt;x" in text, "<b>x" in text) == (True, False)

    sweep = freeze("mine", {"alpha": "2"}, scenario="planted")
    url = register_url(sweep, 0)
    fields = values_of(staff_client.get(url).context["form"])
    staff_client.post(url, fields)
    assert version_named("mine-v2").spec.has_settings_of(sweep.run.policies[1])
    third = staff_client.post(url, fields | {"name": "third", "terms": "channel=text"}, follow=True)
    assert "Terms added: channel=text" in third.text
    assert list(version_named("third").spec.features) == ["channel", "commuting"]


@pytest.mark.django_db
def test_every_learner_learns_from_its_terms():
    learners = [name for name, each in survey_algorithms()[0].items() if "ridge" in each.model_fields]
    policies = [BY_CHANNEL | {"name": name, "algorithm": name, "parameters": {}} for name in learners]
    world = task_world(**{"bias": -2, "channel=call": 4})
    result = finished_run(scenario=world, policies=["random", *policies], n_users=60).stored_result.result
    assert [each.outcome for each in result.verdict.comparisons] == ["better"] * 3
