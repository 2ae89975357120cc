"""Every route, by every kind of caller, with GET and POST or with each method that it has in the API."""

import re
import runpy
from contextlib import contextmanager
from pathlib import Path

import pytest
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import URLResolver, get_resolver, reverse

from oo_admin.api.root import ROOT, api, schema
from tests.harness.access import ANALYST, ANYONE, MAINTAINER, SUPERUSER, VIEWER, present_token, staff_member

TABLES = [runpy.run_path(file)["ROUTES"] for file in sorted(Path(__file__).parent.glob("routes/*.py"))]
ROUTES = {name: route for table in TABLES for name, route in table.items()}

# How a client presents a user. A route must treat any but its own credential as none.
CREDENTIALS = {"session": Client.force_login, "token": present_token}


def route_names(patterns, namespace="", prefix=""):
    for entry in patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from route_names(entry.url_patterns, inner, pattern)
        else:
            yield namespace + entry.name if entry.name else pattern


def test_every_route_is_listed_once():
    """A new route takes one line in a file in `routes/`. Two routes cannot share a name, and so a line."""
    listed = [name for table in TABLES for name in table]
    assert sorted(route_names(get_resolver().url_patterns)) == sorted(listed)


@pytest.fixture
def callers(db):
    """Each user, and the level they have."""
    outsider, former = staff_member("maintainer", "not-staff"), staff_member("maintainer", "deactivated")
    User.objects.filter(pk=outsider.pk).update(is_staff=False)
    User.objects.filter(pk=former.pk).update(is_active=False)
    return [
        (None, ANYONE),
        (outsider, ANYONE),
        (former, ANYONE),
        (User.objects.create_user("no-role", is_staff=True), VIEWER),
        (staff_member("viewer"), VIEWER),
        (staff_member("analyst"), ANALYST),
        (staff_member("maintainer"), MAINTAINER),
        (User.objects.create_superuser("superuser"), SUPERUSER),
    ]


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def call(client, method, path, body):
    """The response, and the statements with which it changed the database."""
    sent = {} if body is None or method == "get" else {"data": body, "content_type": "application/json"}
    with CaptureQueriesContext(connection) as queries:
        response = getattr(client, method)(path, **sent)
    statements = [query["sql"] for query in queries]
    return response, [sql for sql in statements if sql.startswith(("INSERT", "UPDATE", "DELETE"))]


def is_refusal(response):
    sent_to_login = response.get("Location", "").startswith("/login/?next=")
    return response.status_code in (401, 403) or sent_to_login


def documented_statuses(name, method):
    pattern = next(each.pattern for each in api.urls[0] if f"api:{each.name}" == name)
    path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", f"{ROOT}{pattern}")
    return schema(None)["paths"][path][method]["responses"]


@pytest.mark.parametrize("name", ROUTES)
def test_callers_get_only_what_their_role_allows(name, callers, client, settings):
    route = ROUTES[name]
    for setting, value in route.settings.items():
        setattr(settings, setting, value)
    args = route.args()
    path = route.path.format(*args) or reverse(name, args=args)
    methods = route.methods or {"get": route.needs, "post": route.post or route.needs}
    for method, needs in methods.items():
        for credential, present in CREDENTIALS.items():
            # If the mightiest caller gets nowhere with the wrong credential, neither does a lesser one.
            for user, level in callers if credential == route.via else callers[-1:]:
                client.cookies.clear()
                client.defaults.clear()
                with undone():
                    if user:
                        present(client, user)
                    response, writes = call(client, method, path, route.body)
                who = f"{method.upper()} {path} as {user} by {credential}: {response.status_code}"
                if (level if credential == route.via else ANYONE) < needs:
                    assert is_refusal(response), who
                    assert not writes, who
                else:
                    # The admin's login sends everyone to the console's.
                    assert not is_refusal(response) or name == "admin:login", who
                    assert response.status_code not in (404, 500), who
                    assert method != "get" or not writes, who
                    assert response.status_code < 300 or not route.methods, who
                    if response.streaming and path.startswith(ROOT):
                        assert 503 in documented_statuses(name, method), who


@pytest.mark.parametrize("name", [name for name, route in ROUTES.items() if route.via == "token"])
def test_an_api_route_takes_only_the_methods_that_are_listed(name, db, client):
    route = ROUTES[name]
    response = client.options(reverse(name, args=route.args()))
    assert response.status_code == 405
    assert set(response["Allow"].lower().split(", ")) == set(route.methods)
