import io

import pytest
from django.urls import reverse

from simulations.scenarios.models import StoredScenario
from simulations.scenarios.services import remove_persona
from simulations.scenarios.shipped import shipped_scenarios
from tests.harness.pages import words
from tests.harness.runs import finished_run, unfinished_run
from tests.harness.scenarios import filled_in, stored_scenario

CHASER = "persona/?name=Deadline+chaser"
FORMS = ["about/", "mix/", "tasks/", "rewards/", CHASER]


@pytest.fixture
def stored(db):
    return stored_scenario()


def now():
    return StoredScenario.objects.get().scenario


@pytest.fixture
def post(staff_client, stored):
    def send(page, changes, **options):
        url = stored.get_absolute_url() + page
        return staff_client.post(url, filled_in(staff_client.get(url)) | changes, **options)

    return send


@pytest.mark.parametrize("page", FORMS)
def test_saving_an_untouched_form_changes_nothing(post, page):
    assert post(page, {}).status_code == 302
    assert StoredScenario.objects.get().version == 1


@pytest.mark.parametrize(
    ("page", "field", "value", "message"),
    [
        ("about/", "name", "drift", "already a scenario"),
        ("about/", "name", "a\x00", "Null"),
        ("mix/", "of-Fresh%20starter", "-1", "Must be at least 0"),
        ("tasks/", "tasks.2.mean_age_days", "nan", "Enter a number"),
        ("tasks/", "tasks.0.titles", "Fine\r\n" + "x" * 101, "Number 2: String should have at most 100"),
        ("rewards/", "edge-2", "100", "must be above 120."),
        ("rewards/", "edge-1", "1e999999999", "less than or equal"),
        ("rewards/", "rest", "1e9", "1,000"),
        (CHASER, "preferences.done.evening*age", "21", "20."),
        (CHASER, "name", "Fresh starter", "2 personas are named"),
    ],
)
def test_a_bad_field_gets_its_message_in_place_and_nothing_is_saved(
    post, stored, page, field, value, message
):
    response = post(page, {field: value})
    assert list(response.context["form"].errors) == [field]
    assert message in response.context["form"].errors[field][0] in words(response)
    assert filled_in(response)[field] == value
    assert now() == stored.scenario


def test_a_persona_is_cloned_given_later_preferences_and_removed(post, staff_client, stored):
    post("persona/?like=Fresh+starter", {"changes": "on", "later.done.bias": "−2", "later.done.age": ""})
    clone = now().personas[-1]
    assert (clone.name, clone.preferences) == ("Fresh starter copy", now().personas[2].preferences)
    assert clone.later.done["bias"] == -2
    assert "age" not in clone.later.done
    assert "after 50% of the rounds" in words(staff_client.get(stored.get_absolute_url()))
    staff_client.post(f"{stored.get_absolute_url()}persona/remove/?name=Fresh+starter+copy", {"version": 2})
    assert now() == stored.scenario


def test_the_last_persona_cannot_be_removed(staff_client):
    url = stored_scenario(personas=[{"name": "Only"}]).get_absolute_url()
    response = staff_client.post(f"{url}persona/remove/?name=Only", {"version": 1}, follow=True)
    assert "Nothing was removed. Another persona" in words(response)


def test_dwell_bands_are_added_and_removed_and_only_then_saved(post, staff_client, stored):
    url = f"{stored.get_absolute_url()}rewards/"
    shorter = post("rewards/", {"remove": "1"})
    longer = staff_client.post(url, filled_in(shorter) | {"add": "band"})
    assert now() == stored.scenario
    staff_client.post(url, filled_in(longer))
    assert now().rewards.edges_ms == [14_999, 600_000, 1_200_000]


def test_a_preview_saves_nothing(post, stored):
    assert "Fresh starter 60.0%" in words(
        post("mix/", {"of-Fresh%20starter": "1.2"}, headers={"HX-Request": "true"})
    )
    assert now() == stored.scenario


def test_the_second_editor_is_told_keeps_their_values_and_may_save_again(staff_client, stored):
    url = f"{stored.get_absolute_url()}mix/"
    mine = filled_in(staff_client.get(url)) | {"of-Fresh%20starter": "9"}
    remove_persona(stored, "Deadline chaser", None, 1)
    told = staff_client.post(url, mine)
    assert "changed this scenario after you opened it" in words(told)
    assert now().personas[1].weight == 0.2
    staff_client.post(url, filled_in(told))
    assert [persona.weight for persona in now().personas] == [0.2, 9, 0.15, 0.2]


@pytest.mark.parametrize(
    ("page", "theirs", "mine"),
    [
        (CHASER, {"variation": "2", "preferences.done.bias": ""}, {"description": "Mine"}),
        ("about/", {"description": "Theirs"}, {"name": "mine"}),
        ("tasks/", {"tasks.0.titles": "One\r\nTwo"}, {"tasks.0.weight": "7"}),
        ("rewards/", {"reward-0": "0.3"}, {"reward-1": "0.4"}),
        ("rewards/", {"edge-3": "9000", "reward-3": "0.1"}, {"snooze": "0.2"}),
    ],
)
def test_a_conflict_ends_as_if_the_two_had_taken_turns(post, staff_client, stored, page, theirs, mine):
    url = stored.get_absolute_url() + page
    stale = filled_in(staff_client.get(url)) | mine
    assert post(page, theirs).status_code == 302
    told = staff_client.post(url, stale)
    assert told.status_code == 409
    assert staff_client.post(url, filled_in(told)).status_code == 302
    merged = now()
    StoredScenario.objects.update(definition=stored.definition)
    post(page, theirs)
    post(page, mine)
    assert merged == now()


def test_a_field_that_both_changed_is_named(post, staff_client, stored):
    url = stored.get_absolute_url() + CHASER
    stale = filled_in(staff_client.get(url)) | {"variation": "1.5"}
    post(CHASER, {"variation": "2"})
    assert "will replace theirs: Variation." in words(staff_client.post(url, stale))


def test_runs_are_found_under_both_names_after_a_renaming(post, staff_client):
    run = unfinished_run(scenario="ours")
    post("about/", {"name": "renamed"})
    for name in ("ours", "renamed"):
        assert run.get_absolute_url() in staff_client.get(reverse("runs:list"), {"scenario": name}).text
    namesake = unfinished_run(scenario=stored_scenario().name)
    assert str(namesake.pk) not in staff_client.get(reverse("runs:list"), {"scenario": "renamed"}).text


def test_a_scenario_is_created_cloned_and_deleted(staff_client):
    staff_client.post(reverse("scenarios:new"), {"name": "plain"})
    assert [persona.name for persona in now().personas] == ["Everyone"]
    staff_client.post(reverse("scenarios:delete", args=[StoredScenario.objects.get().pk]), {"version": 1})
    staff_client.post(reverse("scenarios:clone", args=["drift"]), {"name": "mine"})
    assert now().personas == shipped_scenarios()["drift"].personas


def test_an_export_is_imported_under_another_name(staff_client):
    exported = staff_client.get(reverse("scenarios:export", args=["drift", "toml"])).content

    def upload(content, name=""):
        return staff_client.post(reverse("scenarios:import"), {"file": io.BytesIO(content), "name": name})

    assert "already a scenario named 'drift'" in words(upload(exported))
    assert "personas.0.weight: Must be a finite" in words(
        upload(exported.replace(b"= 0.25", b"= nan"), "mine")
    )
    upload(exported, "mine")
    assert now() == shipped_scenarios()["drift"].model_copy(update={"name": "mine"})


@pytest.mark.parametrize(
    "path", ["nothing/", "9" * 30 + "/", "9" * 30 + "/mix/", "default/mix/", "default/export.xml"]
)
def test_what_does_not_exist_is_not_found(staff_client, path):
    assert staff_client.get(f"/scenarios/{path}").status_code == 404


def test_markup_in_names_stays_text(staff_client):
    markup = '"><img src=x>'
    stored = stored_scenario(
        markup,
        description=markup,
        personas=[{"name": markup, "description": markup}],
        tasks=[{"titles": [markup] * 2}] * 4,
    )
    parts = [
        "",
        "clone/",
        "delete/",
        *FORMS[:-1],
        f"persona/?name={markup}",
        f"persona/remove/?name={markup}",
    ]
    pages = [stored.get_absolute_url() + part for part in parts]
    for page in [
        *pages,
        "/scenarios/",
        "/runs/new/",
        "/runs/",
        finished_run(scenario=markup).get_absolute_url(),
    ]:
        text = staff_client.get(page).text
        assert "&lt;img src=x&gt;" in text, page
        assert "<img src=x" not in text, page
        # How a chart's JSON would hold a tag that plotly then reads.
        assert "\\u003Cimg" not in text, page
