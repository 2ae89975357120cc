import pytest

from simulations.nightly.models import Schedule

URL = "http://localhost/ping/s3cr3t"


@pytest.mark.parametrize(
    ("typed", "stored"), [({}, URL), ({"ping_url": ""}, ""), ({"ping_url": f"{URL}2"}, f"{URL}2")]
)
def test_the_form_shows_only_the_host_and_keeps_the_url_unless_it_is_changed(staff_client, typed, stored):
    schedule = Schedule.objects.create(name="ours", ping_url=URL)
    path = f"/nightly/{schedule.pk}/edit/"
    page = staff_client.get(path)
    assert "s3cr3t" not in page.text
    values = {field.name: field.value() for field in page.context["form"]}
    assert staff_client.post(path, values | typed).status_code == 302
    schedule.refresh_from_db()
    assert schedule.ping_url == stored
