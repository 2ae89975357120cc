import pytest
from django.urls import reverse

from simulations.promotion.proposals import propose
from simulations.runs.comparison.differences import cautions, differences
from simulations.runs.explorer.table_files import TABLES
from simulations.runs.requests import freeze
from tests.harness.model_servers import PROSE
from tests.harness.runs import finished_run
from tests.simulations.runs.judges.conftest import DONE

pytestmark = pytest.mark.django_db
SMALL = {"judge": "llm", "n_users": 2, "n_rounds": 2}


def test_every_page_says_model_judged_and_shows_reasons_as_text(staff_client, model):
    model.script = DONE | {"reason": "<b>Mine</b>"}
    run = finished_run(**SMALL, policies=["random", "linucb-v2"])
    pages = {
        name: staff_client.get(reverse(f"runs:{name}", args=[run.pk, "u1"][: 1 + (name == "story")])).text
        for name in ("detail", "events", "story", "agreement", "what_if", "users", "learning")
    }
    for page in (*pages.values(), staff_client.get(reverse("runs:list")).text):
        assert "model-judged" in page
        assert not [word for word in ("Regret", "Gap closed", "oracle would", "<b>Mine") if word in page]
    assert pages["events"].count("&lt;b&gt;Mine") == 8
    assert pages["story"].count("&lt;b&gt;Mine") == 4
    assert pages["detail"].count('id="model-usage"') == 1
    assert f"of {len(model.asked)} tips" in pages["agreement"]
    assert {row[1] for row in TABLES["curves"].rows(run)} == {"reward", "cumulative_reward"}
    assert {row[2:4] for row in TABLES["differences"].rows(run)} == {(None, None)}
    assert any("model-judged" in each for each in propose(run, "linucb-v2").evidence.shortfalls)


def test_the_pages_say_why_nothing_was_judged(staff_client, model):
    model.script = PROSE
    run = finished_run(**SMALL)
    assert "judged no tip" in staff_client.get(reverse("runs:agreement", args=[run.pk])).text
    assert "no JSON object" in staff_client.get(reverse("runs:events", args=[run.pk])).text


def test_comparing_runs_warns_of_different_judges_and_hides_the_command():
    configs = [freeze({}), freeze({"judge": "command"}, judge_command="echo hunter2")]
    assert ["judges differ" in each for each in cautions(configs)] == [True]
    assert "model-judged" in str(differences(configs))
    assert "hunter2" not in str(differences(configs))
