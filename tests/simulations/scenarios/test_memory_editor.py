from io import BytesIO

import pytest
from django.contrib.admin.models import LogEntry

from simulations.records.backlog import Backlog
from simulations.scenarios.files import MEDIA_TYPES, read_scenario, write_scenario
from simulations.scenarios.models import StoredScenario
from simulations.scenarios.preview import responses
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.api import Caller
from tests.harness.memory import world_of
from tests.harness.pages import words
from tests.harness.scenarios import filled_in, stored_copy, stored_scenario

pytestmark = pytest.mark.django_db

ONE = "persona/?name=One"
PREVIEW = {"headers": {"HX-Request": "true"}}


def now():
    return StoredScenario.objects.get().scenario


def last_change():
    return LogEntry.objects.latest("pk").change_message


@pytest.fixture
def post(staff_client):
    def send(page, changes, shown=None, **options):
        address = StoredScenario.objects.get().get_absolute_url() + page
        return staff_client.post(address, filled_in(shown or staff_client.get(address)) | changes, **options)

    return send


def test_a_backlog_is_turned_on_set_and_turned_off(post, staff_client):
    stored = stored_scenario(personas=[{"name": "One"}])
    assert "shown again 6 rounds later" in words(
        post("backlog/", {"keeps": "on", "backlog.rest_hours": "48"}, **PREVIEW)
    )
    crowded = {"keeps": "on", "backlog.arrivals_per_day": "30", "backlog.cap": "4"}
    assert "more than the cap of 4" in words(post("backlog/", crowded))
    assert post("backlog/", {"keeps": "on", "backlog.cap": "4.5"}).context["form"]["backlog.cap"].errors
    assert now().backlog is None

    settings = {"arrivals_per_day": 2, "round_hours": 12, "rest_hours": 0, "cap": 9}
    post("backlog/", {"keeps": "on"} | {f"backlog.{name}": value for name, value in settings.items()})
    assert (now().backlog, "Turned the backlog on." in last_change()) == (Backlog(**settings), True)
    assert "holds at most 9" in words(staff_client.get(stored.get_absolute_url()))
    post("backlog/", {"backlog.cap": "10"})
    assert "cap went from 9 to 10." in last_change()
    post("backlog/", {"keeps": "", "backlog.cap": "out of sight"})
    assert now().backlog is None


def test_a_catalogue_is_offered_no_backlog(staff_client):
    address = stored_copy("notifications").get_absolute_url()
    assert staff_client.get(f"{address}backlog/").url == address


def test_leaving_and_the_memory_terms_are_edited_at_first_and_later(post):
    stored_scenario(personas=[{"name": "One"}])
    with_row = post(ONE, {"factor": "fatigue", "times": "times_shown", "add": "term"})
    (term,) = with_row.context["form"].other_terms
    typed = {"preferences.quit.bias": "-3", f"preferences.done.{term}": "2"}
    typed |= {"changes": "on", "later.quit.bias": "0"}
    shown = words(post(ONE, typed, with_row, **PREVIEW))
    assert ("4.74%" in shown, "88%" in shown) == (True, True)
    post(ONE, typed, with_row)
    (persona,) = now().personas
    assert (persona.preferences.quit, persona.later.quit) == ({"bias": -3}, {"bias": 0})
    assert (persona.preferences.done, "Users can now leave." in last_change()) == ({term: 2}, True)

    post(ONE, {"preferences.quit.bias": "", "later.quit.bias": "", "later.snooze.fatigue": "1"})
    assert (now().users_can_leave, now().personas[0].later.snooze) == (False, {"fatigue": 1})


def test_the_preview_gives_the_chance_of_leaving_by_each_term():
    scenario = world_of({"quit": {"bias": -2, "times_shown": 5, "fatigue": 2}}, {})
    table = responses(scenario, 0, "quit")
    assert {cell.text for cells in table.rows.values() for cell in cells} == {"12%"}
    assert {each.down: {row: cell.text for row, (cell,) in each.rows} for each in table.effects} == {
        "fatigue": {"0": "12%", "0.5": "27%", "1": "50%"},
        "times_shown": {"0": "12%", "1": "27%", "3": "73%", "5": "95%"},
    }
    assert {cell.value for cells in responses(scenario, 1, "quit").rows.values() for cell in cells} == {0}


def test_no_other_edit_drops_the_backlog_or_leaving(post):
    personas = [
        each.model_copy(update={"later": each.preferences})
        for each in shipped_scenarios()["backlog"].personas[:2]
    ]
    before = stored_copy("backlog", personas=personas).scenario
    first, second = (each.name for each in personas)
    for page in ("about/", "mix/", "rewards/", "tasks/", "backlog/", f"persona/?name={first}"):
        assert (post(page, {}).status_code, now()) == (302, before), page
    assert "would take the place of the users' memory" in words(post("feature/", {"name": "fatigue"}))
    assert post("feature/", {"name": "rain"}).status_code == 302
    assert post("feature/?name=rain", {"name": "snow"}).status_code == 302
    assert post(f"persona/?like={second}", {}).status_code == 302
    assert (now().backlog, now().personas[:2]) == (before.backlog, before.personas)
    assert now().personas[2].later.quit == personas[1].preferences.quit


@pytest.mark.parametrize("extension", MEDIA_TYPES)
def test_files_keep_them(extension):
    scenario = world_of({"quit": {"bias": 0, "fatigue": 1}}, {}, backlog={"cap": 5})
    assert read_scenario(BytesIO(write_scenario(scenario, extension).encode())) == scenario


def test_the_api_shows_them():
    api = Caller("viewer")
    listed = {
        each["name"]: (each["backlog"], each["users_can_leave"]) for each in api.get("/scenarios")["items"]
    }
    assert (listed["backlog"], listed["default"]) == ((True, True), (False, False))
    whole = api.get("/scenarios/backlog")
    assert (whole["backlog"]["cap"], whole["personas"][0]["preferences"]["quit"]["bias"]) == (16, -6.5)
