"""What the templates in `runs/sections/` show, worked out from a config and its result alone."""

from dataclasses import dataclass
from functools import cached_property

from oo_admin.pages.charts import Figure
from policies.algorithms.rewards import Action
from simulations.records.config import RunConfig
from simulations.records.result import (
    Comparison,
    PersonaEffect,
    PersonaTotal,
    PolicyAudit,
    PolicySummary,
    Result,
)
from simulations.runs.charts import CurveChart, audit_chart, curve_charts, difference_chart
from simulations.stats.reward_audit import tracking_sentence
from simulations.stats.verdict import drawbacks, only_counted, without_counts

_MOST_POLICIES_ACROSS = 4


@dataclass(frozen=True)
class Count:
    n: int
    share: float | None


@dataclass(frozen=True)
class PolicyRow:
    series: int
    policy: PolicySummary
    comparison: Comparison | None  # None for the baseline
    is_invalid: bool

    @property
    def action_counts(self) -> list[Count]:
        """Each reward band, then all the bands of done together."""
        bands, n_pulls = self.policy.band_counts, self.policy.n_pulls
        return [Count(n, n / n_pulls if n_pulls else None) for n in (*bands, sum(bands[Action.DONE :]))]

    @property
    def effects(self) -> list[PersonaEffect]:
        """The harmed first, and then from the worst off."""
        effects = self.comparison.personas if self.comparison else ()
        return sorted(effects, key=lambda effect: (not effect.harmed, effect.reward.mean))

    @property
    def unclear_personas(self) -> list[str]:
        """Those that may be harmed, for all that the run shows."""
        return [
            effect.persona
            for effect in self.effects
            if not effect.harmed and (effect.reward.interval is None or effect.reward.interval[0] < 0)
        ]

    @property
    def drawbacks(self) -> str:
        return drawbacks(self.comparison) if self.comparison else ""

    def effect_on(self, persona: str) -> PersonaEffect | None:
        effects = self.comparison.personas if self.comparison else ()
        return next((effect for effect in effects if effect.persona == persona), None)


@dataclass(frozen=True)
class PersonaRow:
    name: str
    users: int
    cells: list[tuple[PersonaTotal | None, PersonaEffect | None]]  # [policy]; None for an invalid one


@dataclass(frozen=True)
class Sections:
    config: RunConfig
    result: Result

    @cached_property
    def policies(self) -> list[PolicyRow]:
        pairs = zip(self.result.policies, (None, *self.result.verdict.comparisons), strict=True)
        return [
            PolicyRow(series, policy, comparison, self.result.is_invalid(policy))
            for series, (policy, comparison) in enumerate(pairs)
        ]

    @cached_property
    def contenders(self) -> list[PolicyRow]:
        """The challengers that could be shipped and have a valid comparison, the verdict's subject first."""
        rows = [row for row in self.policies if row.effects and not row.policy.is_reference]
        return sorted(rows, key=lambda row: row.policy.name != self.result.verdict.subject)

    @property
    def headline(self) -> str:
        return without_counts(self.result.verdict)

    @cached_property
    def only_counted(self) -> list[PolicyRow]:
        rows = {row.policy.name: row for row in self.policies}
        return [rows[each.challenger] for each in only_counted(self.result.verdict)]

    @cached_property
    def by_persona(self) -> list[tuple[PolicyRow, list[tuple[PersonaTotal | None, PersonaEffect | None]]]]:
        """`personas` with a row for each policy, for when those are too many to stand side by side."""
        if len(self.policies) <= max(_MOST_POLICIES_ACROSS, len(self.personas)):
            return []
        return [(row, [each.cells[row.series] for each in self.personas]) for row in self.policies]

    @property
    def absent_personas(self) -> list[str]:
        """Those in the mix that drew no users."""
        present = {persona.name for persona in self.personas}
        return [
            each.name for each in self.config.scenario.personas if each.weight and each.name not in present
        ]

    @cached_property
    def personas(self) -> list[PersonaRow]:
        return [
            PersonaRow(
                total.persona,
                total.users,
                [
                    (None if row.is_invalid else row.policy.personas[index], row.effect_on(total.persona))
                    for row in self.policies
                ],
            )
            for index, total in enumerate(self.result.policies[0].personas)
        ]

    @cached_property
    def differences(self) -> Figure | None:
        return difference_chart(self.result, self.config.min_effect)

    @cached_property
    def curves(self) -> list[CurveChart]:
        return curve_charts(self.result)

    @cached_property
    def audits(self) -> list[tuple[PolicyRow, PolicyAudit]]:
        audit = self.result.reward_audit
        return list(zip(self.policies, audit.policies, strict=True)) if audit else []

    @cached_property
    def audit_chart(self) -> Figure | None:
        return audit_chart(self.result)

    @property
    def audit_points(self) -> int:
        return max(len(audit.sample) for _, audit in self.audits)

    @property
    def audit_sentence(self) -> str:
        return tracking_sentence([(audit.done_correlation, audit.users) for _, audit in self.audits], "users")

    @property
    def bands(self) -> list[tuple[str, float]]:
        """Each reward band's label and reward."""
        rewards = self.config.scenario.rewards
        return list(zip(rewards.labels, rewards.values.tolist(), strict=True))

    @property
    def level(self) -> str:
        return f"{100 * self.result.verdict.level:.3g}%"

    @property
    def has_failures(self) -> bool:
        return any(policy.failures for policy in self.result.policies)

    @property
    def someone_is_harmed(self) -> bool:
        """By the challenger that the verdict leads with."""
        verdict = self.result.verdict
        return any(each.harmed_personas for each in verdict.comparisons if each.challenger == verdict.subject)

    @property
    def without_spread(self) -> list[str]:
        """The challengers whose difference was the same for every user."""
        return [each.challenger for each in self.result.verdict.comparisons if each.standard_error == 0]
