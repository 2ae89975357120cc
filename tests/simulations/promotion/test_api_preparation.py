"""The API's routes around a promotion: the switch run, registering a candidate, and the decision record."""

from uuid import uuid4

import pytest
from django.urls import reverse

from simulations.runs.models import Run
from tests.harness.api import Caller, made, refusal
from tests.harness.runs import unfinished_run

pytestmark = pytest.mark.django_db

INLINE = {"name": "idea", "algorithm": "egreedy", "feature_set": "base", "parameters": {"epsilon": 0.4}}


@pytest.fixture
def maintainer():
    return Caller("maintainer")


def test_a_runs_policy_gets_the_pages_switch_run_and_is_registered_once(maintainer, staff_client):
    run = unfinished_run(policies=["egreedy-v1", INLINE])
    body = {"policy": "idea", "run_id": str(run.pk)}
    ours = Run.objects.get(pk=made(maintainer, "/promotions/switch-runs", body)["id"])
    staff_client.post(reverse("promotion:switch_run"), {"policy": "idea", "run": run.pk})
    assert Run.objects.exclude(pk=ours.pk).get(name=ours.name).config == ours.config

    policy = made(maintainer, "/promotions/candidates", body)
    assert (policy["name"], policy["parameters"]["epsilon"]) == ("idea", 0.4)
    assert made(maintainer, "/promotions/candidates", body) == policy


@pytest.mark.parametrize("path", ["/promotions/switch-runs", "/promotions/candidates"])
def test_bad_candidates_are_named(maintainer, path):
    for change in ({"policy": "oracle"}, {"run_id": str(uuid4())}):
        assert (
            refusal(maintainer("POST", path, {"policy": "random"} | change), 422)["fields"].keys()
            == change.keys()
        )


def test_the_decision_record_is_that_of_the_page(maintainer, staff_client):
    id = made(maintainer, "/promotions", {"policy": "random", "reason": "Curiosity."})["id"]
    page = staff_client.get(reverse("promotion:download", args=[id]))
    assert maintainer("GET", f"/promotions/{id}/decision.md").content == page.content
    assert [maintainer.get(f"/promotions?q={word}")["count"] for word in ("curiosity", "greed-")] == [1, 0]
