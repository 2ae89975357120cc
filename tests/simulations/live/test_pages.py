from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from policies.models import PolicyVersion
from simulations.live.report import today
from simulations.live.sums import count_for_a_turn
from simulations.promotion.services import promote
from simulations.trials.services import start_trial
from tests.harness.access import staff_member
from tests.harness.api import Caller, refusal
from tests.harness.live import log
from tests.harness.runs import finished_run


@pytest.fixture
def viewer(client, db):
    client.force_login(staff_member("viewer", "vera"))
    return client


def test_simulated_traffic_shows_only_in_its_own_view(viewer):
    log(3, simulated=True, reward=1)
    count_for_a_turn()
    real = viewer.get("/live/").text
    assert "No real traffic yet" in real
    assert "oo-admin traffic --url http://testserver" in real
    assert 'id="live"' not in viewer.get("/").text
    simulated = viewer.get("/live/?simulated=true").text
    assert "simulated users got 3 tips" in simulated
    assert "Simulated, not real users" in simulated


def test_the_page_and_the_api_give_the_same_figures_and_never_read_the_log(viewer):
    log(3, reward=1, days_ago=2)
    log()
    log(5, days_ago=30)
    count_for_a_turn()
    api = Caller("viewer")
    with CaptureQueriesContext(connection) as queries:
        page, report, home = viewer.get("/live/"), api.get("/live"), viewer.get("/").text
    assert not [query for query in queries if "serving_decision" in query["sql"]]
    sentence = "real users got 4 tips, which earned 0.750 reward per tip; 25.0% are unanswered."
    assert report["sentence"] == f"In the last 30 days, {sentence}"
    assert page.context["report"].model_dump(mode="json") == report
    assert home.index(sentence) < home.index("Active policy")
    assert "may still be answered" in page.text

    yesterday = today() - timedelta(days=1)
    earlier = viewer.get(f"/live/?end={yesterday}").text
    assert "real users got 8 tips" in earlier
    assert "may still be answered" not in earlier
    assert viewer.get(f"/live/?shown={page.context['state']}").status_code == 204


def test_changes_are_marked_and_a_practice_trial_only_among_simulated_users(viewer):
    user = staff_member("maintainer")
    promote(finished_run(n_rounds=2), "linucb-v1", user, replacing="egreedy-v1", reason="Why not.")
    challenger = PolicyVersion.objects.get(name="random")
    start_trial(challenger, user, share=0.5, reward_wait_seconds=5, reason="To learn.", practice=True)
    log()
    log(simulated=True)
    count_for_a_turn()

    def marks(query):
        layout = viewer.get(f"/live/?{query}").context["charts"]["reward_per_tip"]["layout"]
        return [shape["type"] for shape in layout["shapes"]]

    assert (marks(""), marks("simulated=true")) == (["line"], ["line", "rect"])
    assert Caller("viewer").get(f"/live?end={today() - timedelta(days=1)}")["changes"] == []
    assert "A practice trial is running" in viewer.get("/").text


@pytest.mark.parametrize(
    "query",
    [
        "start=soon",
        "start=2001-01-01",
        "start=9999-12-31",
        "end=0001-01-01",
        "start=2020-02-02&end=2020-02-01",
    ],
)
def test_a_bad_range_is_refused_by_name(viewer, query):
    field = query.partition("=")[0]
    assert list(refusal(Caller("viewer")("GET", f"/live?{query}"), 422)["fields"]) == [field]
    assert list(viewer.get(f"/live/?{query}").context["form"].errors) == [field]
