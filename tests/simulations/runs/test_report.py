from django.urls import reverse

from oo_admin.figures import signed
from oo_admin.jobs.execution import execute_here
from simulations.runs.models import Run
from simulations.runs.requests import freeze
from simulations.runs.result_file import result_document
from simulations.runs.selectors import result_of
from simulations.runs.services import start_run
from tests.harness.browser import open_page
from tests.harness.pages import words
from tests.harness.runs import finished_run

MARKUP = "</script><img src=x onerror=alert(1)>"


def test_the_report_opens_from_disk_with_its_charts_and_leads_nowhere_else(staff_client, tmp_path):
    config = freeze({"n_users": 40})
    personas = tuple(
        each.model_copy(update={"name": each.name + MARKUP}) for each in config.scenario.personas
    )
    scenario = config.scenario.model_copy(update={"personas": personas})
    run = start_run(config.model_copy(update={"scenario": scenario}), name=MARKUP, here=True)
    execute_here(run.job)
    Run.objects.update(notes=MARKUP, tags="shipped")
    response = staff_client.get(reverse("runs:report", args=[run.pk]))
    assert response["Content-Disposition"].startswith("attachment")
    (tmp_path / "report.html").write_bytes(response.content)
    sentence = result_of(run).verdict.sentence

    with open_page(tmp_path.as_uri()) as page:
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector(".chart .scatterlayer .trace")
        assert page.locator(".chart:has(.main-svg)").count() == page.locator(".chart").count() == 5
        assert page.inner_text("h1") == MARKUP
        assert page.inner_text(".headline") == sentence
        assert MARKUP in page.inner_text("#notes")
        assert MARKUP in page.inner_text("#hurt")
        assert page.locator("img, form, [src], [href]:not([href^='#'])").count() == 0


def test_the_page_and_the_file_say_who_is_hurt_and_by_how_much(staff_client):
    run = finished_run(policies=["priority-first", "linucb-v1"], n_users=400)
    result, response = result_of(run), staff_client.get(run.get_absolute_url())
    (comparison,) = result.verdict.comparisons
    in_file = result_document(run, result)["verdict"]["comparisons"]["linucb-v1"]["personas"]
    assert f"linucb-v1 harms {', '.join(comparison.harmed_personas)}." in words(response)
    for effect in comparison.personas:
        assert " to ".join(map(signed, effect.reward.interval)) in words(response)
        assert " to ".join(signed(100 * end, 1) for end in effect.dismiss_rate.interval) in words(response)
        assert f"?policy=linucb-v1&amp;persona={effect.persona.replace(' ', '%20')}" in response.text
        assert in_file[effect.persona]["harmed"] == effect.harmed
        assert in_file[effect.persona]["dismiss_rate"]["interval"] == list(effect.dismiss_rate.interval)
