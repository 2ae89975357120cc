import pytest
from django.urls import reverse

from oo_admin.errors import InvalidInput
from policies.selectors import version_named
from policies.services import with_rules
from simulations.tuning.models import Tuning
from simulations.tuning.services import adopt
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.tunings import SMALL, finished_tuning, unfinished_tuning, urgent_scenario

pytestmark = pytest.mark.django_db


@pytest.fixture
def maintainer():
    return Caller("maintainer")


def test_a_cycle_is_frozen_as_by_the_other_ways_and_gets_a_new_seed(maintainer):
    body = {"policy": "random", "scenario": urgent_scenario(), **SMALL}
    state = made(maintainer, "/tunings", body | {"seed": 42})
    assert Tuning.objects.get(pk=state["id"]).frozen_config == unfinished_tuning().frozen_config
    assert len({made(maintainer, "/tunings", body)["seed"] for _ in range(3)}) > 1
    refusal(maintainer("GET", f"/tunings/{state['id']}/result"), 409)
    refusal(maintainer("POST", f"/tunings/{state['id']}/adopt", {}), 409)


@pytest.mark.parametrize(
    "change", [{"policy": "oracle"}, {"proposer": "command"}, {"n_samples": 1}, {"proposer_command": "true"}]
)
def test_bad_input_is_named(maintainer, change):
    error = refusal(maintainer("POST", "/tunings", {"policy": "random"} | change), 422)
    assert error["fields"].keys() == change.keys()


def test_a_proposal_is_adopted_once_and_its_version_outlives_the_cycle(maintainer, staff_client):
    tuning = finished_tuning()
    path = f"/tunings/{tuning.pk}"
    assert (
        maintainer.get(f"{path}/result")
        == staff_client.get(reverse("tuning:download", args=[tuning.pk])).json()
    )
    [staged] = maintainer.every_item("/tunings?standing=staged")
    assert staged["gain_interval"][0] < staged["gain"] < staged["gain_interval"][1]
    assert "awaits a decision" in refusal(maintainer("DELETE", path), 409)["detail"]
    assert "name" in refusal(maintainer("POST", f"{path}/adopt", {"name": "oracle"}), 422)["fields"]

    for name in ("keen", "another"):
        state = changed(maintainer, "POST", f"{path}/adopt", {"name": name})
        assert (state["standing"], state["adopted_as"], state["decided_by"]) == (
            "adopted",
            "keen",
            "maintainer",
        )
    refusal(maintainer("POST", f"{path}/reject", {}), 409)
    assert maintainer.every_item("/tunings?standing=staged") == []

    assert maintainer("DELETE", path).status_code == 204
    assert staff_client.get(version_named("keen").get_absolute_url()).status_code == 200
    with pytest.raises(InvalidInput, match="just been deleted"):
        adopt(tuning, None)


def test_a_rejection_keeps_its_reason(maintainer):
    state = changed(maintainer, "POST", f"/tunings/{finished_tuning().pk}/reject", {"reason": " Too blunt. "})
    assert (state["standing"], state["reason"]) == ("rejected", "Too blunt.")


def test_a_proposal_that_was_overtaken_cannot_be_adopted_but_can_be_deleted(maintainer, staff_client):
    tuning = finished_tuning()
    with_rules(tuning.version, [], None)
    detail = refusal(maintainer("POST", f"/tunings/{tuning.pk}/adopt", {}), 409)["detail"]
    assert maintainer.get(f"/tunings/{tuning.pk}")["obstacle"] == detail
    staff_client.post(reverse("tuning:delete", args=[tuning.pk]))
    assert not Tuning.objects.exists()
