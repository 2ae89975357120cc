import html
import re

import pytest

from simulations.runs.models import Run
from tests.harness.pages import words
from tests.harness.runs import finished_run

FORM = {
    "once": "token",
    "baseline": "egreedy-v1",
    "challengers": ["linucb-v1", "oracle"],
    "scenario": "drift",
    "n_users": 30,
    "n_rounds": 7,
    "tasks_per_round": 4,
    "seed": 9,
    "min_effect": 0.02,
    "name": "Mine",
}


def test_the_form_starts_the_run_that_it_describes(staff_client, admin_user):
    response = staff_client.post("/runs/new/", FORM)
    run = Run.objects.get()
    assert response.url == f"/runs/{run.pk}/"
    assert (run.name, run.job.created_by, run.scenario_name) == ("Mine", admin_user, "drift")
    assert run.config.policy_names == ["egreedy-v1", "linucb-v1", "oracle"]
    for field in ("n_users", "n_rounds", "tasks_per_round", "seed", "min_effect"):
        assert getattr(run.config, field) == FORM[field]


def test_the_baseline_as_a_challenger_is_a_copy(staff_client):
    staff_client.post("/runs/new/", FORM | {"challengers": ["egreedy-v1"]})
    assert Run.objects.get().policy_names == "egreedy-v1 egreedy-v1@copy"


def test_a_double_click_starts_one_run_but_an_edit_or_a_new_form_starts_another(staff_client):
    changes = [{}, {}, {"seed": 10}, {"once": "another"}]
    first, second, *others = [staff_client.post("/runs/new/", FORM | change).url for change in changes]
    assert first == second
    assert len({first, *others}) == Run.objects.count() == 3


def test_each_rendering_of_the_form_has_its_own_token(staff_client):
    tokens = {re.search(r'name="once" value="(\w+)"', staff_client.get("/runs/new/").text)[1] for _ in "12"}
    assert len(tokens) == 2


@pytest.mark.parametrize(
    ("change", "field", "message"),
    [
        ({"n_users": 1_000_001}, "n_users", "Must be from 1 to 1,000,000."),
        ({"n_users": 1_000_000, "n_rounds": 10_000}, "n_users", "500,000,000"),
        ({"n_rounds": 0}, "n_rounds", "Must be from 1 to 10,000."),
        ({"tasks_per_round": 101}, "tasks_per_round", "Must be from 1 to 100."),
        ({"min_effect": -1}, "min_effect", "Must be from 0 to 1,000."),
        ({"seed": "many"}, "seed", "whole number"),
        ({"seed": ""}, "seed", "required"),
        ({"min_effect": "nan"}, "min_effect", "number"),
        ({"baseline": "nobody"}, "baseline", "nobody"),
        ({"scenario": "nowhere"}, "scenario", "nowhere"),
        ({"name": "Mine\0"}, "name", "Null"),
    ],
)
def test_a_bad_field_gets_its_message_and_the_rest_stays_filled_in(staff_client, change, field, message):
    response = staff_client.post("/runs/new/", FORM | change)
    errors = response.context["form"].errors
    assert list(errors) == [field]
    assert message in errors[field][0]
    assert f'id="id_{field}_error"' in response.text
    assert 'value="Mine' in response.text
    assert not Run.objects.exists()


def test_a_run_links_to_the_form_filled_in_from_it(staff_client):
    run = finished_run(policies=["random", "oracle", "random@b"], scenario="drift", n_users=3, seed=7)
    link = re.search(r'href="(/runs/new/\?.*?)"', staff_client.get(run.get_absolute_url()).text)[1]
    form = staff_client.get(html.unescape(link)).context["form"]
    filled = [form[name].value() for name in ("baseline", "challengers", "scenario", "n_users", "seed")]
    assert filled == ["random", ["oracle", "random"], "drift", "3", "7"]


def test_running_again_keeps_the_config_or_changes_only_the_seed(staff_client):
    run = finished_run()
    again = f"/runs/{run.pk}/again/"
    same = staff_client.post(again, {"once": "a"}, follow=True).context["run"]
    assert (same.config, same.pk != run.pk) == (run.config, True)

    for _ in range(2):
        fresh = staff_client.post(again, {"once": "a", "new_seed": "true"}, follow=True).context["run"]
    assert fresh.config.seed != run.config.seed
    assert fresh.config.model_copy(update={"seed": run.config.seed}) == run.config
    assert Run.objects.count() == 3


@pytest.mark.parametrize("n_users", ["0", "1000001", "some"])
def test_running_again_refuses_a_bad_size(staff_client, n_users):
    response = staff_client.post(f"/runs/{finished_run().pk}/again/", {"n_users": n_users}, follow=True)
    assert "No run was started. Users" in words(response)
    assert Run.objects.count() == 1


def test_a_newcomer_is_offered_an_example_until_they_start_a_run(staff_client):
    assert "Start an example run" in words(staff_client.get("/"))
    staff_client.post("/runs/example/")
    home = staff_client.get("/")
    assert "Start an example run" not in words(home)
    assert f"/jobs/{Run.objects.get().pk}/progress/" in home.text
