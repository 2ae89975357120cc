import pytest
from django.urls import reverse

from policies.remote.models import Credential
from policies.remote.service import Service
from policies.selectors import version_named
from tests.harness.pages import words
from tests.harness.policy_service import PolicyService

pytestmark = pytest.mark.django_db

URL, SECRET = "http://127.0.0.1:9000", "very-secret"


def post(client, parent=None, **fields):
    page = reverse("remote:new_version", args=[parent]) if parent else reverse("remote:new")
    defaults = {"name": "theirs", "url": URL, "concurrency": 8, "timeout_seconds": 2}
    return client.post(page, defaults | fields, follow=True)


@pytest.mark.parametrize(
    ("change", "authorization"),
    [
        ({"url": f"{URL}/v2"}, f"Bearer {SECRET}"),
        ({"url": "http://localhost:9000"}, ""),
        ({"url": "http://127.0.0.1:9001"}, ""),
        ({"forget_token": "on"}, ""),
        ({"token": "another"}, "Bearer another"),
    ],
)
def test_a_new_version_keeps_the_credential_only_for_the_same_host(staff_client, change, authorization):
    saved = post(staff_client, token=SECRET)
    assert SECRET not in saved.text + staff_client.get(reverse("remote:new_version", args=["theirs"])).text

    post(staff_client, "theirs", name="theirs-v2", **change)
    assert Service.of(version_named("theirs-v2").spec.remote).authorization == authorization


@pytest.mark.parametrize("secret", [{"token": SECRET}, {"url": f"http://me:{SECRET}@127.0.0.1:9000"}])
def test_a_refused_form_stores_no_credential_and_asks_for_it_again(staff_client, secret):
    page = post(staff_client, name="random", **secret)

    assert page.context["form"].errors.keys() == {"name", "token"}
    assert SECRET not in page.text
    assert f'value="{URL}"' in page.text
    assert not Credential.objects.exists()


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("url", "nonsense"),
        ("url", "a\x00"),
        ("suffix", "/../x"),
        ("concurrency", 10**30),
        ("timeout_seconds", "nan"),
    ],
)
def test_bad_input_is_named_and_nothing_is_saved_or_sent(staff_client, field, value):
    assert field in post(staff_client, **{field: value}).context["form"].errors
    assert "Nothing was sent" in words(post(staff_client, test="1", **{field: value}))
    assert version_named("theirs") is None


def test_the_connection_is_tested_without_saving_or_teaching(staff_client):
    with PolicyService(token=SECRET) as service:
        good, bad = (
            words(post(staff_client, test="1", name="", url=service.url, token=token))
            for token in (SECRET, "a-wrong-one")
        )

    assert good.startswith("Passed")
    assert "401 Unauthorized" in bad
    assert SECRET not in good
    assert [call.action for call in service.calls] == ["score", "score"]
    assert not Credential.objects.exists()
