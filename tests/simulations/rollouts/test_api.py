import pytest
from django.urls import reverse

from oo_admin.jobs.execution import execute_here
from simulations.rollouts.models import Evaluation, StoredEpisode
from tests.harness.api import Caller, changed, made, refusal
from tests.harness.evaluations import PLANNER, finished_evaluation
from tests.harness.pages import words

pytestmark = pytest.mark.django_db

BODY = {"player": "command", "seeds": [7, 2], "n_rounds": 3}


@pytest.fixture
def analyst(settings):
    settings.OO_LLM_COMMAND = PLANNER
    return Caller("analyst")


def test_an_evaluation_is_started_read_and_deleted(analyst, staff_client):
    path = f"/model-evaluations/{made(analyst, '/model-evaluations', BODY | {'label': 'Mine'})['id']}"
    evaluation = Evaluation.objects.get()
    refusal(analyst("GET", f"{path}/result"), 409)
    refusal(analyst("DELETE", path), 409)
    execute_here(evaluation.job)

    [state] = analyst.every_item("/model-evaluations?q=mine&status=done")
    result, episodes = analyst.get(f"{path}/result"), analyst.every_item(f"{path}/episodes?limit=1")
    assert result["sentence"] in words(staff_client.get(evaluation.get_absolute_url()))
    assert state["mean_reward"] == pytest.approx(sum(each["total_reward"] for each in episodes) / 6)
    assert [each["seed"] for each in episodes] == [7, 2]
    assert analyst.get(f"{path}/episodes/2") == episodes[1]
    for seed in (3, 10**30):
        refusal(analyst("GET", f"{path}/episodes/{seed}"), 404)
    refusal(analyst("POST", f"{path}/ask-again"), 409)

    assert analyst("DELETE", path).status_code == 204
    assert not StoredEpisode.objects.exists()


def test_unanswered_seeds_are_asked_again_and_the_page_deletes(analyst, staff_client):
    evaluation = finished_evaluation("false")
    path = f"/model-evaluations/{evaluation.pk}"
    assert analyst.get(f"{path}/result")["n_unanswered"] == 1
    assert changed(analyst, "POST", f"{path}/ask-again")["status"] == "queued"
    analyst("POST", f"{path}/cancel")
    staff_client.post(reverse("rollouts:delete", args=[evaluation.pk]))
    refusal(analyst("GET", path), 404)


@pytest.mark.parametrize(
    "change",
    [
        {"player": "llm"},
        {"command": "true"},
        {"policy": "random"},
        {"seeds": []},
        {"seeds": [1, 1]},
        {"scenario": "nowhere"},
        {"goal_threshold": 2},
    ],
)
def test_bad_input_is_named_and_starts_nothing(analyst, change):
    assert (
        refusal(analyst("POST", "/model-evaluations", BODY | change), 422)["fields"].keys() == change.keys()
    )
    assert not Evaluation.objects.exists()


def test_a_scenario_that_remembers_is_refused(analyst, staff_client):
    cause = "A plan is written ahead"
    assert cause in str(refusal(analyst("POST", "/model-evaluations", BODY | {"scenario": "backlog"}), 422))
    form = staff_client.get(reverse("rollouts:new")).context["form"]
    typed = {each.name: each.value() or 0 for each in form} | {
        "player": "command",
        "policy": "",
        "scenario": "backlog",
    }
    assert cause in words(staff_client.post(reverse("rollouts:new"), typed))
    assert not Evaluation.objects.exists()
