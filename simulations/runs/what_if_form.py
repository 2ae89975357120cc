"""Other assumptions for a finished run, as a query string."""

from django import forms
from django.http import QueryDict
from django.utils.http import urlencode

from policies.algorithms.rewards import MAX_REWARD
from simulations.records.config import RunConfig
from simulations.records.totals import Tally
from simulations.stats.what_if import Assumptions


def _by_field(assumptions: Assumptions) -> dict[str, str]:
    kinds = {"reward": assumptions.rewards, "share": assumptions.shares}
    return {
        f"{kind}_{index}": repr(float(value)).removesuffix(".0")
        for kind, values in kinds.items()
        for index, value in enumerate(values)
    }


def what_if_query(config: RunConfig, assumptions: Assumptions) -> str:
    """Only what differs from the run's own."""
    own = _by_field(Assumptions.of(config))
    return urlencode({name: text for name, text in _by_field(assumptions).items() if text != own[name]})


class WhatIfForm(forms.Form):
    """What the query leaves out or blank keeps the run's own value. Once valid, it has `assumptions`."""

    assumptions: Assumptions

    def __init__(self, query: QueryDict, config: RunConfig, tally: Tally) -> None:
        own = _by_field(Assumptions.of(config))
        super().__init__({name: query.get(name, "").strip() or text for name, text in own.items()})
        for band, label in enumerate(config.scenario.rewards.labels):
            name = f"reward_{band}"
            self.fields[name] = forms.FloatField(
                label=label.capitalize(),
                min_value=-MAX_REWARD,
                max_value=MAX_REWARD,
                help_text=f"Was {own[name].replace('-', '−')}",
            )
        for persona, (label, users) in enumerate(zip(config.persona_names, tally.users, strict=True)):
            name = f"share_{persona}"
            self.fields[name] = forms.FloatField(
                label=label,
                min_value=0,
                max_value=100,
                help_text=f"Was {own[name]}% · {users:,} user{'' if users == 1 else 's'}",
            )

    @property
    def rewards(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("reward")]

    @property
    def shares(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith("share")]

    def clean(self) -> None:
        if self.errors:
            return
        self.assumptions = Assumptions(
            tuple(self.cleaned_data[field.name] for field in self.rewards),
            tuple(self.cleaned_data[field.name] for field in self.shares),
        )
        if not any(self.assumptions.shares):
            self.add_error(None, "At least one persona needs a share above zero.")
