"""Forms that are filled in from earlier work."""

import html
import re

import pytest
from django.urls import reverse

from oo_admin.jobs.services import cancel_job
from simulations.runs.models import Run
from simulations.scenarios.services import delete_scenario, update_scenario
from simulations.tuning.services import adopt
from tests.harness.evaluations import unfinished_evaluation
from tests.harness.pages import words
from tests.harness.runs import unfinished_run
from tests.harness.scenarios import scenario_with, stored_scenario
from tests.harness.sweeps import unfinished_sweep
from tests.harness.tunings import finished_tuning, unfinished_tuning


def evaluation_on(scenario):
    evaluation = unfinished_evaluation()
    evaluation.frozen_settings["scenario"] = scenario.model_dump(mode="json")
    evaluation.save()
    return evaluation


STARTERS = {
    "runs": lambda scenario: unfinished_run(scenario=scenario),
    "sweeps": lambda scenario: unfinished_sweep(scenario=scenario),
    "tuning": lambda scenario: unfinished_tuning(scenario=scenario),
    "rollouts": evaluation_on,
}


@pytest.mark.parametrize(("area", "deleted"), [("runs", True), *((area, False) for area in STARTERS)])
def test_an_untouched_form_repeats_the_scenario_as_it_was(staff_client, settings, area, deleted):
    settings.OO_LLM_COMMAND = "true"
    stored = stored_scenario()
    first = STARTERS[area](stored.scenario)
    cancel_job(first.job, None)
    if deleted:
        delete_scenario(stored, None, 1)
    else:
        update_scenario(stored, scenario_with(personas=[{"name": "Other"}]), None, 1)
    new = reverse(f"{area}:new")
    link = re.search(rf'href="({new}\?[^"]*)"', staff_client.get(first.get_absolute_url()).text)[1]
    page = staff_client.get(html.unescape(link))
    assert "ours, as it was" in words(page)
    staff_client.post(
        new, {each.name: each.value() for each in page.context["form"] if each.value() is not None}
    )
    assert type(first).objects.exclude(pk=first.pk).get().frozen_scenario == stored.scenario


def test_one_click_runs_an_adopted_policy_against_its_parent(staff_client, admin_user):
    tuning = finished_tuning()
    version = adopt(tuning, admin_user, "")
    page = staff_client.get(tuning.get_absolute_url())
    staff_client.post(reverse("runs:new"), dict(re.findall(r'hidden" name="(\w+)" value="(.*?)"', page.text)))
    config = Run.objects.get().config
    assert list(config.policy_names) == ["random", version.name]
    assert config.scenario == tuning.config.scenario
