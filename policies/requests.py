"""A policy as someone writes it in JSON or TOML, for the registry or for one run."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints

from oo_admin.errors import InvalidInput
from oo_admin.record import Record
from oo_admin.text import no_nul
from policies.algorithms.catalog import MODEL, PolicySpec
from policies.algorithms.feature_list import DeclaredFeatures, Feature
from policies.algorithms.memory import without_memory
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

    def spec(self, offered: Mapping[str, Feature] | None = None) -> PolicySpec:
        """A feature that it does not declare is taken from `offered`. Raises `InvalidInput`."""
        if problem := name_problem(self.name):
            raise InvalidInput({"name": problem})
        features = without_memory(offered or {}) | self.features
        settings: dict[str, Any] = dict(self) | {"features": features, "playbook": ()}
        if self.algorithm == MODEL:
            settings["prose"] = self.playbook
        else:
            try:
                settings["playbook"] = parse_playbook("\n".join(self.playbook))
            except PlaybookError as error:
                raise InvalidInput({"playbook": str(error)}) from None
        # The limit on features holds for those that it keeps, not for all that are offered.
        return PolicySpec.checked(**dict(checked_settings(PolicySpec.model_construct(**settings))))
