import pytest
from django.contrib.auth.models import Group, Permission

from oo_admin.accounts.roles import ROLES, sync_roles
from oo_admin.jobs.services import cancel_job
from tests.harness.access import staff_member
from tests.harness.pages import words
from tests.harness.runs import finished_run, unfinished_run

pytestmark = pytest.mark.django_db


def test_migrate_gives_each_role_its_permissions_and_those_before_it():
    expected = set()
    for role, permissions in ROLES.items():
        expected |= set(permissions)
        assert staff_member(role).get_all_permissions() == expected


def test_groups_that_drifted_are_put_right():
    Group.objects.get(name="viewer").permissions.set(Permission.objects.all())
    Group.objects.get(name="analyst").delete()
    sync_roles()
    assert not staff_member("viewer").get_all_permissions()
    assert staff_member("analyst").has_perm("runs.add_run")


def test_a_refusal_names_who_may(client):
    client.force_login(staff_member("viewer"))
    assert "needs the analyst or maintainer role" in words(client.get("/runs/new/"))
    assert "Only a superuser" in words(client.get("/admin/"))


@pytest.mark.parametrize(("role", "offered"), [("viewer", False), ("analyst", True)])
def test_buttons_show_only_to_those_who_can_use_them(client, role, offered):
    client.force_login(staff_member(role))
    runs = finished_run(), unfinished_run(), unfinished_run()
    cancel_job(runs[2].job, None)
    markup = "".join(
        client.get(url).text for url in ("/", "/runs/", *(run.get_absolute_url() for run in runs))
    )
    for action in ("/new/", "/example/", "/again/", "/pin/", "/cancel/", "/retry/"):
        assert (action in markup) == offered, action
    assert 'href="/admin/' not in markup


def test_a_button_pressed_after_the_session_expired_leads_back_to_its_page(client):
    for referrer, back in (("http://testserver/runs/", "/runs/"), ("http://example.invalid/runs/", "/")):
        assert client.post("/runs/example/", headers={"Referer": referrer}).url == f"/login/?next={back}"
