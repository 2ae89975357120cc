from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

from django import forms

from oo_admin.errors import InvalidInput
from oo_admin.pages.edits import Values
from policies.algorithms.memory import MEMORY_FEATURES
from policies.algorithms.terms import factor_names, parse_term
from simulations.records.scenario import MAX_OTHER_TERMS, TERM_GRID, TERMS, Persona, Scenario
from simulations.scenarios.forms.part import NumberField, ParagraphField, PartForm
from simulations.scenarios.preview import ResponseTable, responses

# In the order of TERM_GRID's rows and columns.
_TIMES = ("Always", "Morning", "Evening", "Weekend")
_TASKS = ("Any task", "Urgent", "Overdue", "Old", "Fresh")

_DONE = "preferences.done."
_GRIDS = {
    "done": (
        "Doing it",
        "Above zero, the tip is likelier to be done. A sum of 0 is 50%, +1 is 73% and −1 is 27%.",
    ),
    "snooze": (
        "Snoozing it",
        "For a tip that is not done: above zero it tends to be snoozed, below zero dismissed.",
    ),
    "dwell": ("Time spent", "Stretches the median dwell: a sum of +0.7 doubles it and −0.7 halves it."),
    "quit": (
        "Leaving",
        "The chance of leaving for good after a round. With no number here, nobody leaves. "
        "A sum of 0 is 50%, −5 is 0.7% and −7 is 0.1%, so start with about −6 in the first cell.",
    ),
}


@dataclass(frozen=True)
class CoefficientGrid:
    predictor: str
    later: bool
    title: str
    explanation: str
    columns: tuple[str, ...]
    rows: dict[str, list[forms.BoundField]]
    # By term: those that have no place in the grid.
    others: list[tuple[str, forms.BoundField]]

    @property
    def fields(self) -> list[forms.BoundField]:
        return [*(field for row in self.rows.values() for field in row), *(field for _, field in self.others)]

    @property
    def preview_id(self) -> str:
        return f"preview-{self.predictor}{'-later' if self.later else ''}"


class PersonaForm(PartForm):
    """The button `add` gives a row to the chosen term, and saves nothing."""

    page = "scenarios/edit_persona.html"
    keyed_prefixes = ("preferences.", "later.")

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None, persona: Persona) -> None:
        """A `persona` whose name the scenario lacks is added to it."""
        names = [each.name for each in scenario.personas]
        self.is_stored = persona.name in names
        if self.is_stored:
            self.index, self.title = names.index(persona.name), persona.name
        else:
            self.index, self.title = len(names), "New persona"
            scenario = scenario.model_copy(update={"personas": (*scenario.personas, persona)})
        super().__init__(scenario, data)
        self.other_names = set(names) - {persona.name}
        self.persona = self.draft["personas"][self.index]
        self.persona["later"] = (persona.later or persona.preferences).model_dump()
        for period in ("preferences", "later"):
            self.persona[period].setdefault("quit", {})

        fields = {
            "name": forms.CharField(),
            "description": ParagraphField(help_text="Who they are, and what they welcome, in plain words."),
            "weight": NumberField(help_text="Their part of the mix, relative to the other personas."),
            "variation": NumberField(help_text="How much their users differ: 0 is not at all, 3 the most."),
            "dwell_median_seconds": NumberField(
                label="Median dwell, seconds", help_text="How long a tip that is done typically takes."
            ),
            "dwell_spread": NumberField(help_text="How much that varies, from 0.05 to 3."),
        }
        for name, field in fields.items():
            self.edit(f"personas.{self.index}.{name}", field, name)
        self.fields["changes"] = forms.BooleanField(
            label="Their preferences change during a run", required=False, initial=persona.later is not None
        )
        self.edit(
            "change_at",
            NumberField(
                label="When",
                help_text="As a share of the rounds: 0.5 is halfway. One moment for all personas.",
            ),
        )
        self.columns = _TASKS[:1] if scenario.actions else _TASKS
        self.added = self._offer_terms(scenario, data or {})
        posted = [unquote(key.removeprefix(_DONE)) for key in data or () if key.startswith(_DONE)]
        terms = dict.fromkeys(
            [*sorted({*persona.terms, *scenario.memory_features}), *posted, *filter(None, [self.added])]
        )
        self.other_terms = [term for term in terms if term not in TERMS][
            : MAX_OTHER_TERMS + len(MEMORY_FEATURES) + 1
        ]
        self.grids = [self._grid(predictor, later) for later in (False, True) for predictor in _GRIDS]

    def _offer_terms(self, scenario: Scenario, data: Mapping[str, Any]) -> str | None:
        """Returns the term that was just chosen, if any."""
        features = scenario.feature_list
        features |= {name: each for name, each in MEMORY_FEATURES.items() if name not in features}
        factors = [*factor_names(scenario.declared)]
        factors += factor_names(
            {name: each for name, each in features.items() if name not in scenario.declared}
        )
        choices = [(factor, factor) for factor in factors]
        self.fields |= {
            "factor": forms.ChoiceField(
                label="Another term", choices=[("", "Choose…"), *choices], required=False
            ),
            "times": forms.ChoiceField(label="Times", choices=[("", "Nothing"), *choices], required=False),
        }
        chosen = [data[name] for name in ("factor", "times") if data.get(name) in factors]
        return parse_term("*".join(chosen), features).name if "add" in data and chosen else None

    def _grid(self, predictor: str, later: bool) -> CoefficientGrid:
        title, explanation = _GRIDS[predictor]
        period = "later" if later else "preferences"

        def coefficient(term: str, words: str) -> forms.BoundField:
            label = f"{title}{' later' if later else ''}, {words}"
            field = NumberField(label=label, required=False)
            name = f"{period}.{predictor}.{quote(term, safe='*=')}"
            is_new = term == self.added and name.startswith(_DONE)
            # An empty grid for leaving is not one of zeros.
            placeholder = "" if predictor == "quit" else "0"
            field.widget.attrs |= {"aria-label": label, "placeholder": placeholder, "autofocus": is_new}
            return self.edit(("personas", self.index, period, predictor, term), field, name)

        rows = {
            time: [
                coefficient(term, f"{time}, {task}".lower())
                for task, term in zip(self.columns, terms, strict=False)
            ]
            for time, terms in zip(_TIMES, TERM_GRID, strict=True)
        }
        others = [(term, coefficient(term, term)) for term in self.other_terms]
        return CoefficientGrid(predictor, later, title, explanation, self.columns, rows, others)

    def stored_values(self, posted: Iterable[str]) -> Values:
        values = super().stored_values(posted)
        return values if self.is_stored else {"change_at": values["change_at"]}

    def finish_draft(self) -> None:
        if not self.cleaned_data["changes"]:
            self.persona["later"] = None
            self.excuse("later.", "change_at")

    def refuse(self, refusal: InvalidInput) -> None:
        if self.persona["name"] in self.other_names:
            self.names["personas"] = "name"
        elif not self.persona["weight"]:
            self.names["personas"] = "weight"
        super().refuse(refusal)

    @property
    def previews(self) -> list[tuple[CoefficientGrid, ResponseTable | None]]:
        return [
            (
                grid,
                responses(self.scenario, self.index, grid.predictor, grid.later) if self.scenario else None,
            )
            for grid in self.grids
        ]


class MixForm(PartForm):
    title = "Mix"
    page = "scenarios/edit_mix.html"

    def __init__(self, scenario: Scenario, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(scenario, data)
        # By name, so that a weight stays with its persona when someone else removes another.
        for index, persona in enumerate(scenario.personas):
            self.edit(
                f"personas.{index}.weight", NumberField(label=persona.name), f"of-{quote(persona.name)}"
            )

    @property
    def shares(self) -> list[tuple[Persona, float]]:
        return list(zip(self.scenario.personas, self.scenario.shares, strict=True)) if self.scenario else []
