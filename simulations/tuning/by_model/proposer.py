"""A language model proposes the edits."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from oo_admin.llm.client import Asker, Question, Unreadable
from oo_admin.llm.json_in_text import json_values
from oo_admin.llm.safe_text import cleaned
from policies.algorithms.rule_text import RuleError, parse_rule
from simulations.tuning.by_model.briefing import briefing, instructions
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.interfaces import ContrastedEpisodes
from simulations.tuning.cycle.records import Edit, Proposal

_MAX_TOKENS = 4096
# Far beyond what the budget and the guardrail let through. They only bound what is stored and shown.
_MOST_EDITS = 50
_LONGEST_TEXT = 1000


@dataclass(frozen=True)
class ModelProposer:
    config: CycleConfig
    asker: Asker
    on_progress: Callable[[float], None]

    def propose(self, evidence: ContrastedEpisodes) -> Proposal:
        question = Question(instructions(self.config), briefing(evidence), max_tokens=_MAX_TOKENS)
        [answer] = self.asker.ask([question], read_edits, self.on_progress)
        if failure := answer.failure:
            return Proposal(note=f"{failure.kind.label}: {failure.message}", failed=True)
        if not answer.value:
            return Proposal(note="The model proposed no edit.")
        is_prose = self.config.policy.is_model
        return Proposal(edits=answer.value if is_prose else tuple(map(_in_standard_words, answer.value)))


def read_edits(text: str) -> tuple[Edit, ...]:
    """Those of the last object that has `edits`. Raises `Unreadable` unless each has the right form."""
    found = [value["edits"] for value in json_values(text) if isinstance(value, dict) and "edits" in value]
    if not found or not isinstance(found[-1], list):
        raise Unreadable("It holds no JSON object with a list of edits.")
    if len(found[-1]) > _MOST_EDITS:
        raise Unreadable(f"It lists {len(found[-1]):,} edits.")
    return tuple(_edit(number, item) for number, item in enumerate(found[-1], 1))


def _edit(number: int, item: Any) -> Edit:
    if not isinstance(item, dict):
        raise Unreadable(f"Edit {number} is not a JSON object.")
    # Models often fill the fields that an edit does not need with null or "".
    fields = {name: _tidied(item[name]) for name in Edit.model_fields if item.get(name) not in (None, "")}
    try:
        edit = Edit.model_validate({**fields, "kind": str(fields.get("kind")).lower()})
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
        raise Unreadable(f"Edit {number} is malformed: {problem}.") from None
    if not edit.rationale:
        raise Unreadable(f"Edit {number} has no rationale.")
    return edit


def _in_standard_words(edit: Edit) -> Edit:
    """As the playbook has its rules. What does not parse is left for the guardrail to reject."""
    words = {}
    for name, text in (("rule", edit.rule), ("old", edit.old)):
        with suppress(RuleError):
            words[name] = text and str(parse_rule(text))
    return edit.model_copy(update=words)


def _tidied(value: object) -> object:
    """JSON's escapes can spell what a database refuses."""
    return " ".join(cleaned(value).split())[:_LONGEST_TEXT] if isinstance(value, str) else value
