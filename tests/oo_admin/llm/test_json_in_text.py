import pytest

from oo_admin.llm.json_in_text import json_values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('Sure!\n```json\n{"a": [1, 2]}\n```\nAnything else?', [{"a": [1, 2]}]),
        ("As [1] says [see {this}], play [0, 2].", [[1], [0, 2]]),
        ('{"a": "a ] and a } and [3]"} []', [{"a": "a ] and a } and [3]"}, []]),
        ('{"a": "two\nlines"}', [{"a": "two\nlines"}]),
        ('{"plan": [1, 2], "why": "beca', [[1, 2]]),
        ("[0, 1, 2", []),
        ("It is 5.", []),
    ],
)
def test_json_is_found_amid_prose(text, values):
    assert list(json_values(text)) == values


def test_endless_brackets_and_huge_numbers_give_nothing():
    assert list(json_values("[" * 100_000)) == []
    assert list(json_values(f"[{'9' * 5_000}]")) == []
