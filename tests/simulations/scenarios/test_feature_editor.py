import re
from urllib.parse import quote

import pytest

from simulations.scenarios.models import StoredScenario
from simulations.scenarios.services import remove_feature
from tests.harness.pages import words
from tests.harness.scenarios import filled_in, stored_copy, stored_scenario

pytestmark = pytest.mark.django_db

DRIVER, CHANNEL = "persona/?name=Driver", "feature/?name=channel"
TRANSPORT = "distribution/?name=transport&persona="
PREVIEW = {"headers": {"HX-Request": "true"}}


def now():
    return StoredScenario.objects.get().scenario


def address(page):
    return StoredScenario.objects.get().get_absolute_url() + page


@pytest.fixture
def post(staff_client):
    def send(page, changes, shown=None, **options):
        data = filled_in(shown or staff_client.get(address(page))) | changes
        return staff_client.post(address(page), data, **options)

    return send


@pytest.mark.parametrize(
    ("example", "pages"),
    [
        ("commute", ["tasks/", DRIVER, f"{TRANSPORT}Driver", f"{TRANSPORT}Passenger", CHANNEL]),
        ("notifications", ["persona/?name=Planner", "action/?name=Gentle+nudge"]),
    ],
)
def test_saving_an_untouched_form_drops_nothing(post, example, pages):
    features = [f"feature/?name={name}" for name in stored_copy(example).scenario.features]
    for page in ["about/", "mix/", "rewards/", *pages, *features]:
        assert post(page, {}).status_code == 302, page
        assert StoredScenario.objects.get().version == 1, page


def test_a_feature_is_added_given_an_effect_and_previewed(post):
    stored_scenario(personas=[{"name": "One"}])
    rain = {"name": "rain.mm", "kind": "number", "low": "0", "high": "8", "share": "out of sight"}
    assert "A number, of the moment: evenly from 0 to 8." in words(post("feature/", rain, **PREVIEW))
    assert not now().features
    post("feature/", rain)

    page = "persona/?name=One"
    with_row = post(page, {"factor": "overdue", "times": "rain.mm", "add": "term"})
    typed = {"preferences.done.rain.mm*overdue": "2"}
    shown = words(post(page, typed, with_row, **PREVIEW))
    assert "0 50%50% 4 50%73% 8 50%88%".replace(" ", "") in shown.replace(" ", "")
    post(page, typed, with_row)
    assert now().personas[0].preferences.done == {"rain.mm*overdue": 2}
    post(page, dict.fromkeys(typed, ""))
    assert not now().personas[0].terms


def test_what_uses_a_feature_or_a_level_follows_its_renaming(post):
    stored_copy("commute")
    swapped = {"name": "way", "level-of-car": "train", "level-of-train": "car", "level-new-0": "bike"}
    post("feature/?name=transport", swapped)
    driver, passenger, _ = now().personas
    assert now().features["way"].levels == {"bike": 1, "car": 2, "train": 1, "walk": 1}
    assert driver.features["way"].levels == {"car": 1, "train": 8, "walk": 1}
    assert passenger.preferences.done["way=car*channel=call"] == -1.5


@pytest.mark.parametrize(
    ("example", "page", "changes", "message"),
    [
        (
            "commute",
            CHANNEL,
            {"level-of-call": ""},
            "while these use it: Driver’s coefficients on commuting*",
        ),
        ("commute", CHANNEL, {"level-of-call": "", "level-of-desk": "call"}, "'call' cannot be removed"),
        ("commute", CHANNEL, {"kind": "flag", "share": "0.5"}, "Change Driver’s coefficients first"),
        ("commute", CHANNEL, {"level-new-0": "call"}, "The level 'call' is repeated."),
        ("commute", CHANNEL, {"weight-of-call": "-1"}, "Must be at least 0."),
        ("commute", CHANNEL, {"name": "effort"}, "already a feature named 'effort'"),
        ("commute", CHANNEL, {"name": "Priority"}, "belongs to a default feature"),
        ("commute", CHANNEL, {"name": "a*b"}, "cannot contain *"),
        ("commute", "feature/?name=transport", {"of": "task"}, "Change Driver’s own distribution first"),
        ("commute", "feature/?name=transport", {"level-of-walk": ""}, "Driver’s own distribution"),
        ("commute", "feature/?name=effort", {"high": "1"}, "High must be above low."),
        ("commute", f"{TRANSPORT}Passenger", {"of-car": "0"}, "needs a weight above zero"),
        ("notifications", "feature/?name=tone", {"level-of-neutral": ""}, "the tone of Plain reminder"),
        ("notifications", "feature/?name=words", {"high": "20"}, "Must be from 4 to 20."),
        ("notifications", "feature/?name=emoji", {"action-Gentle%20nudge": "maybe"}, "Enter yes or no."),
        ("notifications", "action/", {"name": "Gentle nudge"}, "already an action named"),
    ],
)
def test_a_change_that_does_not_fit_is_refused_with_its_cause(post, example, page, changes, message):
    stored = stored_copy(example)
    assert message in words(post(page, changes))
    assert now() == stored.scenario


def test_removing_a_feature_says_what_goes_with_it(staff_client):
    before = stored_copy("commute").scenario
    url = address("feature/remove/?name=transport")
    asked = words(staff_client.get(url))
    assert "Driver’s own distribution of transport" in asked
    assert "Passenger’s coefficients on transport=train*channel=call" in asked
    staff_client.post(url, {"version": 1})
    assert list(now().features) == ["channel", "commuting", "effort"]
    assert set(before.terms) - set(now().terms) == {"transport=train*channel=call"}


def test_a_persona_gets_its_own_distribution_and_gives_it_up(post):
    before = stored_copy("commute").scenario
    post(f"{TRANSPORT}Passenger", {"of-train": "3", "of-walk": "1"})
    assert now().personas[1].features["transport"].levels == {"train": 3, "walk": 1}
    post(f"{TRANSPORT}Passenger", {"of-train": "", "of-walk": ""})
    assert now() == before


def test_a_catalogue_is_built_from_nothing(staff_client, post):
    staff_client.post("/scenarios/new/", {"name": "ours", "catalogue": "on"})
    values = {"action-First%20action": "Yes", "action-Second%20action": "no"}
    post("feature/", {"name": "loud", "of": "task"} | values)
    post("action/", {"name": "Third", "of-loud": "on"})
    page = "persona/?name=Everyone"
    with_row = post(page, {"factor": "action=Third", "add": "term"})
    post(page, {"preferences.done.action=Third": "1"}, with_row)
    post("action/?name=Third", {"name": "Last"})
    assert {each.name: each.features["loud"] for each in now().actions} == {
        "First action": True,
        "Second action": False,
        "Last": True,
    }
    assert now().personas[0].terms == {"action=Last"}
    for shown in (with_row, staff_client.get(address("")), staff_client.get(address("tasks/"), follow=True)):
        assert not {"priority", "overdue", "urgent"} & set(words(shown).lower().split())

    assert "coefficients on action=Last" in words(staff_client.get(address("action/remove/?name=Last")))
    staff_client.post(address("action/remove/?name=Last"), {"version": 5})
    assert (len(now().actions), now().personas[0].terms) == (2, set())
    refused = staff_client.post(address("action/remove/?name=First+action"), {"version": 6}, follow=True)
    assert "Nothing was removed. A catalogue needs at least 2 actions." in words(refused)


def test_a_stale_form_neither_drops_a_colleagues_term_nor_brings_one_back(staff_client, post):
    stored_copy("commute")
    stale = staff_client.get(address(DRIVER))
    post(DRIVER, {"preferences.done.morning*effort": "1"})
    remove_feature(StoredScenario.objects.get(), "channel", None, 2)
    theirs = now().personas[0].preferences
    told = post(DRIVER, {"variation": "2"}, stale)
    assert told.status_code == 409
    post(DRIVER, {}, told)
    assert (now().personas[0].variation, now().personas[0].preferences) == (2, theirs)


def test_a_persona_with_every_term_that_is_allowed_can_be_saved(post):
    features = {name: {"of": "task", "levels": list(map(str, range(100)))} for name in "ab"}
    done = {f"{name}={level}": 1 for name in "ab" for level in range(100)}
    stored_scenario(features=features, personas=[{"name": "One", "preferences": {"done": done}}])
    blanks = {
        f"{stage}.{each}.{term}": ""
        for stage in ("preferences", "later")
        for each in ("snooze", "dwell")
        for term in done
    }
    post("persona/?name=One", blanks | {"variation": "2"})
    assert (now().personas[0].variation, now().personas[0].preferences.done) == (2, done)


def test_awkward_names_and_levels_stay_text_and_survive_the_forms(staff_client, post):
    name, level = '"><img src 0.é%20', "<img src=x> * 1.0"
    stored_copy(
        "notifications",
        features={name: {"of": "user", "levels": [level, "0"]}, "7": {"of": "task", "levels": [level, "b"]}},
        actions=[{"name": each, "features": {"7": level}} for each in (level, name)],
        personas=[
            {
                "name": "One",
                "features": {name: {"levels": [level]}},
                "preferences": {"done": {f"{name}={level}*action={name}": 1, f"7={level}": 1}},
            }
        ],
    )
    asked = f"?name={quote(name)}"
    forms = [f"feature/{asked}", "feature/?name=7", f"action/{asked}", f"distribution/{asked}&persona=One"]
    forms.append("persona/?name=One")
    for page in ["", f"feature/remove/{asked}", f"action/remove/{asked}", *forms]:
        shown = staff_client.get(address(page))
        assert "&lt;img src" in shown.text, page
        assert not re.search("<img src(=x| 0)", shown.text), page
        if page in forms:
            assert post(page, {}, shown).status_code == 302, page
    assert StoredScenario.objects.get().version == 1
