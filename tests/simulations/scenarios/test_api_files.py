import pytest

from tests.harness.api import Caller, made, refusal

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("format", ["toml", "json"])
def test_an_exported_file_is_imported_under_another_name(format, staff_client):
    maintainer = Caller("maintainer")
    file = maintainer("GET", f"/scenario-files/default?format={format}").content
    assert file == staff_client.get(f"/scenarios/default/export.{format}").content

    assert "name" in refusal(maintainer("POST", "/scenario-files", file), 422)["fields"]
    refusal(maintainer("POST", "/scenario-files?name=ours", file[:50]), 422)
    copy = made(maintainer, "/scenario-files?name=ours", file)
    assert copy == maintainer.get("/scenarios/default") | {"name": "ours"}
