"""Holds the API's answers to what its OpenAPI document promises."""

import json
import re
from functools import cache

from jsonschema import Draft202012Validator


class Document:
    def __init__(self, document):
        self.document = document
        # A fixed path wins over one with a parameter in the same place.
        paths = sorted(document["paths"], key=lambda path: path.count("{"))
        self.patterns = {path: re.compile(re.sub(r"\{\w+\}", "[^/]+", path)) for path in paths}

    def operation(self, method, path):
        documented = next((each for each, pattern in self.patterns.items() if pattern.fullmatch(path)), None)
        return self.document["paths"].get(documented, {}).get(method.lower())

    def check(self, method, path, status, content_type, body):
        """`body` is None for a stream. An unknown path or method, or a crash, is no route's answer."""
        if status == 500 or not (operation := self.operation(method, path)):
            return
        assert str(status) in operation["responses"], f"{method} {path} does not document a {status}"
        if not (content := operation["responses"][str(status)].get("content")):
            assert not body, f"{method} {path} documents no body for a {status}"
            return
        kind = content_type.split(";")[0]
        assert kind in content, f"{method} {path} does not document {kind} for a {status}"
        if kind == "application/json" and body is not None:
            schema = content[kind]["schema"] | {"components": self.document["components"]}
            Draft202012Validator(schema).validate(json.loads(body))


@cache
def own_document():
    from oo_admin.api.root import ROOT, api

    return Document(json.loads(json.dumps(api.get_openapi_schema(path_prefix=ROOT))))


def checked(response):
    """A response of Django's test client, once it is found to be as documented."""
    request, body = response.wsgi_request, None if response.streaming else response.content
    own_document().check(
        request.method, request.path, response.status_code, response.get("Content-Type", ""), body
    )
    return response
