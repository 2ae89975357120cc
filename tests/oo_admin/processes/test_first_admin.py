import pytest
from django.contrib.auth.models import User

from oo_admin.processes.first_admin import create_first_admin

pytestmark = pytest.mark.django_db


def test_a_chosen_password_is_used_but_not_printed(monkeypatch):
    monkeypatch.setenv("OO_ADMIN_PASSWORD", "chosen-by-the-operator")
    assert "chosen-by-the-operator" not in create_first_admin()
    assert User.objects.get(username="admin", is_superuser=True).check_password("chosen-by-the-operator")


def test_a_later_start_leaves_the_password_alone(monkeypatch):
    monkeypatch.delenv("OO_ADMIN_PASSWORD", raising=False)
    printed = create_first_admin().split()[-1]
    monkeypatch.setenv("OO_ADMIN_PASSWORD", "another")
    assert create_first_admin() is None
    assert User.objects.get().check_password(printed)


def test_admin_does_not_come_back_once_another_superuser_has_replaced_it():
    User.objects.create_superuser("maintainer")
    assert create_first_admin() is None
    assert User.objects.count() == 1
