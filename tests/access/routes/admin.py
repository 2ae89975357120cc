from django.contrib.contenttypes.models import ContentType

from tests.harness.access import ANYONE, NOBODY, SUPERUSER, Route, staff_member
from tests.harness.runs import unfinished_run


def someone():
    return [staff_member("viewer", "someone").pk]


def something_with_a_page():
    run = unfinished_run()
    return [ContentType.objects.get_for_model(run).pk, run.pk]


ROUTES = {
    "admin:index": Route(SUPERUSER),
    "admin:login": Route(ANYONE),
    "admin:logout": Route(SUPERUSER),
    "admin:password_change": Route(SUPERUSER),
    "admin:password_change_done": Route(SUPERUSER),
    # No field in the admin uses it, and Django refuses a GET that names none.
    "admin:autocomplete": Route(NOBODY, post=SUPERUSER),
    "admin:jsi18n": Route(SUPERUSER),
    "admin:view_on_site": Route(SUPERUSER, something_with_a_page),
    "admin:app_list": Route(SUPERUSER, lambda: ["auth"]),
    "admin:auth_user_changelist": Route(SUPERUSER),
    "admin:auth_user_add": Route(SUPERUSER),
    "admin:auth_user_change": Route(SUPERUSER, someone),
    "admin:auth_user_history": Route(SUPERUSER, someone),
    "admin:auth_user_delete": Route(NOBODY, someone),
    "admin:auth_user_password_change": Route(SUPERUSER, someone),
    "admin/auth/user/<path:object_id>/": Route(SUPERUSER, someone, path="/admin/auth/user/{}/"),
    "admin/(?P<url>.*)$": Route(SUPERUSER, path="/admin/auth"),
}
