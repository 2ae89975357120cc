"""A policy as someone writes it in JSON or TOML, for the registry or for one run."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints

from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from oo_admin.text import no_nul
from policies.algorithms.algorithm import Learner
from policies.algorithms.catalog import MODEL, PolicySpec, algorithm_named
from policies.algorithms.feature_list import DeclaredFeatures, Feature
from policies.algorithms.installed import PluginError
from policies.algorithms.memory import without_memory
from policies.algorithms.playbook import Rule
from policies.algorithms.prior import Prior
from policies.algorithms.rule_text import PlaybookError, parse_playbook
from policies.algorithms.validation import checked_settings
from policies.names import name_problem

_Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300), AfterValidator(no_nul)]


class PolicyRequest(Record):
    name: str
    algorithm: _Text
    parameters: dict[str, float] = Field(default={}, description="Those left out take their defaults.")
    feature_set: str | None = Field(default=None, description="An algorithm that learns takes it or `terms`.")
    terms: tuple[str, ...] = Field(default=(), description="Each is `bias`, `NAME`, `NAME=LEVEL` or `A*B`.")
    features: DeclaredFeatures = Field(default={}, description="Declares what the terms and rules use.")
    playbook: tuple[_Text, ...] = Field(default=(), description="One rule an entry, in words.")
    description: _Text = ""

    def spec(self, offered: Mapping[str, Feature] | None = None, prior: Prior | None = None) -> PolicySpec:
        """A feature that it does not declare is taken from `offered`. Raises `InvalidInput`."""
        if problem := name_problem(self.name):
            raise InvalidInput({"name": problem})
        features = without_memory(offered or {}) | self.features
        settings: dict[str, Any] = dict(self) | {"features": features, "playbook": (), "prior": prior}
        if self.algorithm == MODEL:
            settings["prose"] = self.playbook
        else:
            settings["playbook"] = rules_from(self.playbook)
        # The limit on features holds for those that it keeps, not for all that are offered.
        return PolicySpec.checked(**dict(checked_settings(PolicySpec.model_construct(**settings))))


class VersionRequest(Record):
    """What is left out stays as it is in the parent."""

    name: str | None = Field(default=None, description="By default the next free one.")
    algorithm: _Text | None = Field(default=None, description="Another one starts from its own defaults.")
    parameters: dict[str, float] = {}
    feature_set: str | None = Field(default=None, description="It or `terms` replaces both of the parent's.")
    terms: tuple[str, ...] = ()
    features: DeclaredFeatures = Field(default={}, description="They are added to the parent's.")
    playbook: tuple[_Text, ...] | None = Field(default=None, description="It replaces the parent's.")
    description: _Text | None = None

    def spec(self, parent: PolicySpec, free_name: str) -> PolicySpec:
        """A trained parent's algorithm comes with its prior. Raises `InvalidInput`."""
        is_same = self.algorithm in (None, parent.algorithm)
        fields: dict[str, Any] = {
            "name": free_name,
            "algorithm": parent.algorithm,
            "playbook": parent.lines,
            "description": parent.description,
            **{name: value for name, value in self if value is not None},
        }
        if is_same:
            fields["parameters"] = parent.parameters | self.parameters
        if not (self.feature_set or self.terms) and (is_same or _learns(fields["algorithm"])):
            fields |= {"feature_set": parent.feature_set, "terms": parent.terms}
        return PolicyRequest.model_construct(**fields).spec(
            parent.features, parent.prior if is_same else None
        )


def rules_from(lines: Iterable[str]) -> tuple[Rule, ...]:
    """Raises `InvalidInput`."""
    try:
        return parse_playbook("\n".join(lines))
    except PlaybookError as error:
        raise InvalidInput({"playbook": str(error)}) from None


def _learns(algorithm: str) -> bool:
    try:
        return issubclass(algorithm_named(algorithm), Learner)
    except PluginError:
        return False
