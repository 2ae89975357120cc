"""The OpenAPI document knows a schema by its class's name alone, and keeps the last of two namesakes."""

from collections import defaultdict

from ninja.openapi.schema import OpenAPISchema

from oo_admin.api.root import ROOT, api


def test_no_two_schemas_share_a_name(monkeypatch):
    shapes, add = defaultdict(set), OpenAPISchema.add_schema_definitions

    def noting(document, definitions):
        for name, schema in definitions.items():
            shapes[name].add(
                (schema.get("description"), *schema.get("properties", ()), *schema.get("enum", ()))
            )
        add(document, definitions)

    monkeypatch.setattr(OpenAPISchema, "add_schema_definitions", noting)
    api.get_openapi_schema(path_prefix=ROOT)
    assert "Error" in shapes
    assert [name for name, found in shapes.items() if len(found) > 1] == []
