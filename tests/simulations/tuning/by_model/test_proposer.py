import json

import pytest

from oo_admin.llm.client import Unreadable
from simulations.tuning.by_model.proposer import read_edits
from simulations.tuning.cycle.records import Edit

ADD = {"kind": "add", "rule": "prefer overdue tasks", "rationale": "They were done."}


def listing(*edits):
    return json.dumps({"edits": edits})


def test_the_last_list_of_edits_is_found_amid_prose_and_tidied():
    loose = {"kind": "Delete", "old": " a\nrule ", "rule": "", "rationale": "No\0use", "confidence": 1}
    text = f"A draft: {listing(ADD)} [1]\n```json\n{listing(loose, ADD | {'old': None})}\n```"
    assert read_edits(text) == (Edit(kind="delete", old="a rule", rationale="No\ufffduse"), Edit(**ADD))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Prefer overdue tasks.", "no JSON object"),
        (listing(ADD, ADD)[:-20], "no JSON object"),
        ('{"edits": "none"}', "no JSON object"),
        (listing(ADD, "prefer priority 4"), "Edit 2 is not a JSON object"),
        (listing(ADD | {"kind": "rewrite"}), "Edit 1 is malformed: kind"),
        (listing(ADD | {"kind": "replace"}), "replace both"),
        (listing(ADD | {"rule": ["a"]}), "Edit 1 is malformed: rule"),
        (listing(ADD | {"rationale": " "}), "no rationale"),
        (listing(*[ADD] * 51), "51 edits"),
    ],
)
def test_an_answer_of_another_form_is_unreadable_as_a_whole(text, reason):
    with pytest.raises(Unreadable, match=reason):
        read_edits(text)
