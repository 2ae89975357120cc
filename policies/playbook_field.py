"""A playbook in a form, as one rule a line."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join

from policies.algorithms.playbook import Rule
from policies.algorithms.rule_text import EXAMPLES, FEATURE_EXAMPLES, PlaybookError, parse_playbook

_MEMORY_EXAMPLES = (
    "avoid tasks where times_shown is at least 3",
    "when fatigue is at least 0.3, prefer tasks where times_shown is under 1",
)


class PlaybookField(forms.Field):
    """Its value, initial or cleaned, is a sequence of rules."""

    def __init__(self, with_features: bool = False) -> None:
        examples = (*EXAMPLES, *FEATURE_EXAMPLES, *_MEMORY_EXAMPLES) if with_features else EXAMPLES
        super().__init__(
            label="Playbook",
            required=False,
            widget=forms.Textarea({"rows": 5, "spellcheck": "false"}),
            help_text=format_html(
                "Optional. One rule a line, applied in order before the policy picks. A rule can name hours, "
                "days, priority (4 is the most urgent), age and being overdue{}. For example:"
                '<ul class="mt-1 mb-0 ps-3">{}</ul>',
                ", and times_shown, fatigue and declared features after “when” and “where”" * with_features,
                format_html_join("", "<li>{}</li>", ((example,) for example in examples)),
            ),
        )

    def prepare_value(self, value: str | Sequence[Rule] | None) -> str:
        return value if isinstance(value, str) else "\n".join(map(str, value or ()))

    def to_python(self, value: Any) -> tuple[Rule, ...]:
        try:
            return parse_playbook(value or "")
        except PlaybookError as error:
            raise forms.ValidationError(error.problems) from None


class ProseField(PlaybookField):
    """For a language model. Its value is a sequence of lines."""

    def __init__(self) -> None:
        super().__init__()
        self.help_text = (
            "Optional. One sentence a line, in your own words, added to the model’s prompt. "
            "The model is chosen when the policy is evaluated or tuned. It cannot be run or served."
        )

    def to_python(self, value: Any) -> tuple[Any, ...]:
        return tuple(" ".join(line.split()) for line in (value or "").splitlines() if line.strip())
