import pytest
from django.contrib.auth.models import Permission, User

from tests.harness.access import staff_member

pytestmark = pytest.mark.django_db


def test_one_query_finds_a_users_own_permissions_and_their_roles_but_nobody_elses(django_assert_num_queries):
    staff_member("maintainer")
    pk = staff_member("analyst").pk
    Permission.objects.get(codename="change_userstate").user_set.add(pk)
    user = User.objects.get(pk=pk)
    with django_assert_num_queries(1):
        assert user.has_perms(["serving.add_decision", "serving.change_userstate"])
        assert not user.has_perm("promotion.add_promotion")

    user.is_active = False
    assert not user.has_perm("serving.add_decision")
