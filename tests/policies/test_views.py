import pytest

from policies.selectors import version_named
from tests.harness.policies import registered

FIELDS = {
    "name": "mine",
    "algorithm": "egreedy",
    "feature_set": "crossed",
    "parameters.epsilon": "0.25",
    "parameters.ridge": "2",
}


def test_the_form_registers_a_policy_whose_words_stay_text(staff_client):
    page = staff_client.post("/policies/new/", FIELDS | {"description": "<b>x</b>"}, follow=True)
    assert version_named("mine").spec.parameters == {"epsilon": 0.25, "ridge": 2}
    for text in (page.text, *(staff_client.get(url).text for url in ("/policies/", "/runs/new/"))):
        assert "&lt;b&gt;x" in text
        assert "<b>x" not in text


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("parameters.epsilon", value) for value in ("1.01", "-0.1", "nan", "1e999", "", "x")),
        ("parameters.ridge", "0"),
        ("feature_set", "none"),
        ("algorithm", "oracle"),
        ("name", "random"),
        ("description", "\x00"),
    ],
)
def test_a_bad_value_is_refused_beside_its_field(staff_client, field, value):
    assert field in staff_client.post("/policies/new/", FIELDS | {field: value}).context["form"].errors
    assert version_named("mine") is None


def test_a_new_version_starts_from_its_parent_and_shows_what_changed(staff_client):
    registered()
    form = staff_client.get("/policies/mine/new-version/").context["form"]
    values = {field.name: field.value() for field in form}
    page = staff_client.post("/policies/mine/new-version/", values | {"parameters.epsilon": 0.3}, follow=True)
    assert page.context["version"].name == "mine-v2"
    assert [changes for _, changes in page.context["family"]] == [["ε (epsilon): 0.2 → 0.3"], []]


def test_the_list_hides_an_archived_policy_unless_asked(staff_client):
    registered()
    staff_client.post("/policies/mine/archive/")
    assert "/policies/mine/" not in staff_client.get("/policies/").text
    assert "/policies/mine/" in staff_client.get("/policies/?archived=on&q=egreedy").text


@pytest.mark.parametrize(
    ("path", "status"),
    [("a%00b/", 404), ("new/?algorithm=%00", 200), ("random/?page=%00", 200), ("?format=csv&sort=by", 200)],
)
def test_nonsense_in_the_address_is_no_server_error(staff_client, path, status):
    assert staff_client.get(f"/policies/{path}").status_code == status
