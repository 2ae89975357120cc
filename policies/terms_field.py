"""A policy's own terms in a form, and where the features that they use are declared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms

from policies.algorithms.feature_list import Feature
from policies.algorithms.memory import is_memory
from policies.algorithms.terms import MAX_TERMS, factor_names

# Each scenario's whole list of features, by the scenario's name.
FeatureLists = Callable[[], Mapping[str, Mapping[str, Feature]]]


class TermsField(forms.Field):
    """Its value, initial or cleaned, is a sequence of texts."""

    def __init__(self) -> None:
        super().__init__(
            label="Own terms",
            required=False,
            widget=forms.Textarea({"rows": 5, "spellcheck": "false"}),
            help_text=f"One a line, up to {MAX_TERMS}: a term from the list of features, bias, or a product "
            "such as evening*overdue. Only a term that involves the task can change which tip is picked.",
        )

    def prepare_value(self, value: str | Sequence[str] | None) -> str:
        return value if isinstance(value, str) else "\n".join(value or ())

    def to_python(self, value: Any) -> tuple[str, ...]:
        return tuple(line.strip() for line in (value or "").splitlines() if line.strip())


@dataclass(frozen=True)
class OfferedFeature:
    name: str
    kind: str
    terms: list[str]
    explanation: str  # for one that follows from the user's past tips


def offered(features: Mapping[str, Feature]) -> list[OfferedFeature]:
    return [
        OfferedFeature(
            name,
            feature.in_words,
            list(factor_names({name: feature})),
            feature.description * is_memory(name, feature),
        )
        for name, feature in features.items()
    ]
