from django.contrib.auth.models import User

from tests.harness.access import staff_member
from tests.harness.pages import words


def test_a_user_is_added_with_a_role_in_one_step_and_it_is_audited(staff_client):
    assert staff_client.get("/admin/auth/user/add/").context["adminform"].form["is_staff"].value()
    passwords = {"password1": "a long phrase", "password2": "a long phrase"}
    staff_client.post(
        "/admin/auth/user/add/", {"username": "bo", "role": "analyst", "is_staff": "on", **passwords}
    )
    bo = User.objects.get(username="bo")
    assert bo.has_perm("runs.add_run")
    assert bo.check_password("a long phrase")
    assert "adminCreatedbo UserAdded as analyst, staff, active." in words(staff_client.get("/audit/"))


def test_a_new_role_replaces_the_old_one(staff_client):
    bo = staff_member("maintainer", "bo")
    staff_client.post(
        f"/admin/auth/user/{bo.pk}/change/", {"username": "bo", "role": "viewer", "is_staff": "on"}
    )
    assert [group.name for group in bo.groups.all()] == ["viewer"]
    assert "Now viewer, staff, deactivated." in words(staff_client.get("/audit/"))


def test_a_superuser_cannot_shut_themselves_out(staff_client, admin_user):
    form = {"username": "admin", "role": "viewer"}
    assert staff_client.post(f"/admin/auth/user/{admin_user.pk}/change/", form).status_code == 302
    assert User.objects.filter(is_superuser=True, is_staff=True, is_active=True).exists()
