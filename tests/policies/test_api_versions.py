import pytest
from django.contrib.admin.models import LogEntry

from oo_admin.models import UsedKey
from policies.models import PolicyVersion
from policies.selectors import version_named
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.policies import registered, rules_of
from tests.harness.trainings import finished_training

pytestmark = pytest.mark.django_db

RULE = "avoid tasks under 2 days old"


@pytest.fixture
def maintainer():
    return Caller("maintainer")


def test_a_new_version_keeps_what_is_left_out(maintainer):
    parent = registered(playbook=rules_of(RULE), description="Ours.")
    state = made(maintainer, "/policies/mine/versions", {"parameters": {"epsilon": 0.3}})
    assert (state["name"], state["version"], state["parent"]) == ("mine-v2", 2, "mine")
    changes = {"name": "mine-v2", "parameters": parent.spec.parameters | {"epsilon": 0.3}}
    assert version_named("mine-v2").spec == parent.spec.model_copy(update=changes)
    assert LogEntry.objects.get(object_repr="mine-v2").change_message == "From mine."


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"algorithm": "linucb"}, {"feature_set": "base", "playbook": [RULE]}),
        ({"algorithm": "random", "playbook": []}, {"feature_set": None, "parameters": {}, "playbook": []}),
        ({"terms": ["bias"]}, {"feature_set": None, "terms": ["bias"]}),
        ({"algorithm": "language-model"}, {"feature_set": None, "playbook": [RULE]}),
    ],
)
def test_a_new_version_drops_what_no_longer_applies(maintainer, body, expected):
    registered(playbook=rules_of(RULE))
    state = made(maintainer, "/policies/mine/versions", body)
    assert {field: state[field] for field in expected} == expected


def test_a_trained_policy_keeps_its_prior_and_its_terms(maintainer):
    parent = finished_training().version
    path = f"/policies/{parent}/versions"
    state = made(maintainer, path, {"parameters": {"epsilon": 0.3}})
    assert version_named(state["name"]).spec.prior == parent.spec.prior
    assert "terms" in refusal(maintainer("POST", path, {"terms": ["bias"]}), 422)["fields"]


@pytest.mark.parametrize("body", [{"name": "MINE"}, {"algorithm": "magic"}, {"playbook": ["be nice"]}])
def test_a_refused_version_saves_nothing_and_leaves_its_key_free(maintainer, body):
    registered()
    response = maintainer("POST", "/policies/mine/versions", body, **{"Idempotency-Key": "one"})
    assert refusal(response, 422)["fields"].keys() == body.keys()
    assert PolicyVersion.objects.filter(family="mine").count() == 1
    assert not UsedKey.objects.exists()


def test_a_key_is_for_one_body(maintainer):
    def post(name):
        return maintainer(
            "POST", "/policies", {"name": name, "algorithm": "random"}, **{"Idempotency-Key": "k"}
        )

    assert post("one").json() == post("one").json()
    assert "Idempotency-Key" in refusal(post("two"), 409)["fields"]


def test_archiving_is_undone_and_refused_for_the_active_policy(maintainer):
    registered()
    assert changed(maintainer, "POST", "/policies/mine/archive")["archived"]
    assert [maintainer.get(f"/policies?q=mine&archived={too}")["count"] for too in ("false", "true")] == [
        0,
        1,
    ]
    assert not changed(maintainer, "POST", "/policies/mine/unarchive")["archived"]
    assert "active policy" in refusal(maintainer("POST", "/policies/egreedy-v1/archive"), 409)["detail"]
    refusal(maintainer("POST", "/policies/nobody/archive"), 404)
