"""Django's test client as a caller of the API."""

import json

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
