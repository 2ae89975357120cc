import pytest

from oo_admin.errors import InvalidInput
from policies.remote.models import Credential
from policies.remote.service import CredentialGone, Service, read_service

pytestmark = pytest.mark.django_db


def test_a_password_moves_from_the_url_to_one_stored_credential():
    settings = read_service("http://me:s3cret@localhost:9/ml/", suffix="egreedy").store()
    assert (settings.url, settings.suffix) == ("http://localhost:9/ml", "/egreedy")
    assert Service.of(settings).authorization == "Basic bWU6czNjcmV0"
    assert read_service("http://me:s3cret@localhost:9/ml").store().credential_id == settings.credential_id


def test_a_credential_is_not_given_to_another_url():
    settings = read_service("http://localhost:9", token="s3cret").store()
    with pytest.raises(CredentialGone):
        Service.of(settings.model_copy(update={"url": "http://localhost:10"}))


@pytest.mark.parametrize(
    ("field", "arguments"),
    [
        *(
            ("url", {"url": url})
            for url in (
                "",
                "me:s3cret@localhost",
                "ftp://me:s3cret@localhost",
                "http://me:s3cret@localhost:99999",
                "http://localhost:12/s3cret@localhost",
                "http://localhost/?key=s3cret",
                "http://me:s3cret@local\x00host",
                "http://localhost/\ud800",
                "http://me:s3cret@ml.example",
            )
        ),
        ("token", {"token": "s3cret\r\nX: y"}),
        ("token", {"url": "http://me:s3cret@localhost", "token": "s3cret"}),
        ("suffix", {"token": "s3cret", "suffix": "/../admin"}),
        ("concurrency", {"token": "s3cret", "concurrency": 0}),
        ("timeout_seconds", {"token": "s3cret", "timeout_seconds": float("nan")}),
    ],
)
def test_bad_input_is_refused_by_field_and_nothing_is_stored_or_repeated(field, arguments):
    with pytest.raises(InvalidInput) as refused:
        read_service(**{"url": "http://localhost", **arguments}).store()
    assert list(refused.value.problems) == [field]
    assert "s3cret" not in str(refused.value)
    assert not Credential.objects.exists()
