from uuid import uuid4

import pytest

from simulations.runs.comparison.differences import cautions, differences
from simulations.runs.requests import freeze
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.pages import charts, words
from tests.harness.runs import finished_run, unfinished_run

pytestmark = pytest.mark.django_db


def compare(client, *ids, **query):
    response = client.get("/runs/compare/", {"run": ids, **query})
    assert response.status_code == 200
    return response


def listed(*configs):
    return {(group.title, row.label): row.values for group in differences(configs) for row in group.rows}


def test_only_what_differs_is_listed_down_to_the_field():
    scenario = shipped_scenarios()["default"].model_dump()
    persona = scenario["personas"][0]
    before = persona["preferences"]["snooze"].get("weekend*age", 0)
    persona["preferences"]["snooze"]["weekend*age"] = -1.5
    scenario["rewards"]["snooze"] = 0.10000001
    first, second = freeze({}), freeze({"seed": 7, "scenario": scenario})
    tuned = second.policies[0].model_copy(update={"parameters": {"alpha": 2.0, "ridge": 1.0}})
    second = second.model_copy(update={"policies": (tuned, second.policies[1]), "engine_version": 99})

    assert listed(first, first) == {}
    assert listed(first, second) == {
        ("Run", "Seed"): ["42", "7"],
        ("Run", "Engine version"): [str(first.engine_version), "99"],
        ("Policy linucb-v1", "α (alpha)"): ["1", "2"],
        ("Reward table", "Snooze"): ["0.1", "0.10000001"],
        (f"Persona “{persona['name']}”", "Snoozing a tip: weekend × age"): [f"{before:g}", "−1.5"],
    }
    assert cautions([first, second])[0].startswith("Rewards are not comparable")
    assert cautions([first, freeze({"seed": 7, "scenario": "drift"})]) == []


def test_a_policy_keeps_its_colour_and_a_run_its_dashes_and_rounds(staff_client):
    first = finished_run(policies=["random", "linucb-v1"], n_rounds=3, name="<i>first</i>")
    second = finished_run(policies=["linucb-v1", "random"], n_rounds=5)
    page = compare(staff_client, first.pk, second.pk)
    traces = charts(page)["Reward per round"]["data"]
    colours, dashes = ([trace["line"][key] for trace in traces] for key in ("color", "dash"))
    assert colours[0] == colours[3] != colours[1] == colours[2]
    assert dashes[0] == dashes[1] != dashes[2] == dashes[3]
    assert [trace["x"][-1] for trace in traces] == [3, 3, 5, 5]
    forest = charts(page)["Each challenger’s difference from its run’s baseline"]["data"]
    assert [point["marker"]["color"] for point in forest] == [colours[1], colours[0]]
    for expected in (first.sentence, second.sentence, "<i>first</i>", "baselines differ", "rounds differ"):
        assert expected in words(page)


def test_unfinished_missing_malformed_and_repeated_ids_are_explained(staff_client):
    done, waiting, missing = finished_run(n_rounds=2), unfinished_run(), uuid4()
    page = compare(staff_client, done.pk, "<x>\0", missing, waiting.pk, done.pk, "", q="\0")
    assert [entry.run for entry in page.context["entries"]] == [done, waiting]
    for expected in ("is not the id of a run", f"There is no run {missing}", "has not finished"):
        assert expected in words(page)


def test_a_seventh_run_is_left_out_with_a_word(staff_client):
    page = compare(staff_client, *(unfinished_run().pk for _ in range(7)))
    assert len(page.context["entries"]) == 6
    assert "Up to 6 runs" in words(page)


def test_the_picker_offers_the_other_runs_that_match(staff_client):
    chosen, wanted, _ = (unfinished_run(name=name) for name in ("apple one", "apple two", "pear"))
    offers = compare(staff_client, chosen.pk, q="apple").context["offers"]
    assert offers == [(wanted, f"/runs/compare/?run={chosen.pk}&run={wanted.pk}")]


def test_a_run_and_the_list_of_runs_lead_to_the_comparison(staff_client):
    run = unfinished_run()
    assert f'href="/runs/compare/?run={run.pk}"' in staff_client.get(run.get_absolute_url()).text
    assert 'href="/runs/compare/"' in staff_client.get("/runs/").text
