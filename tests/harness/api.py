"""Django's test client as a caller of the API."""

import json
from uuid import uuid4

from django.test import Client

from tests.harness.access import present_token, staff_member
from tests.harness.openapi import checked


class Caller:
    """A new user with this role, and their token. Paths start after `/api/v1`, or are whole URLs.

    Every answer is checked against the OpenAPI document.
    """

    def __init__(self, role, username=None):
        self.client, self.user = Client(enforce_csrf_checks=True), staff_member(role, username)
        self.secret = present_token(self.client, self.user)

    def __call__(self, method, path, body="", **headers):
        url = path if path.startswith("http") else f"/api/v1{path}"
        data = body if isinstance(body, str | bytes) else json.dumps(body)
        return checked(self.client.generic(method, url, data, "application/json", headers=headers))

    def send_file(self, path, file, options=None, **headers):
        parts = {"file": file} | ({} if options is None else {"options": json.dumps(options)})
        return checked(self.client.post(f"/api/v1{path}", parts, headers=headers))

    def get(self, path):
        response = self("GET", path)
        assert response.status_code == 200, response.content
        return json.loads(response.getvalue())

    def every_item(self, path):
        items = []
        while path:
            page = self.get(path)
            items, path = items + page["items"], page["next"]
        return items


def refusal(response, status):
    """The error in a response, which must have this status and the one shape."""
    assert (response.status_code, response["Content-Type"]) == (status, "application/json"), response.content
    error = response.json()
    assert set(error) == {"detail", "fields"}
    assert error["detail"]
    return error


def made(caller, path, body):
    """What a POST created. Its `Location` must give the same, and so must a repeat under the same key."""
    headers = {"Idempotency-Key": uuid4().hex}
    response = caller("POST", path, body, **headers)
    assert response.status_code == 201, response.content
    repeat = caller("POST", path, body, **headers)
    assert (repeat.status_code, repeat["Location"]) == (201, response["Location"])
    assert caller.get(response["Location"].removeprefix("/api/v1")) == response.json()
    return response.json()


def changed(caller, method, path, body=""):
    response = caller(method, path, body)
    assert response.status_code == 200, response.content
    return response.json()
