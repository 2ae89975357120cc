"""A run's frozen config: everything that its events depend on."""

from typing import Literal

from oo_admin.model_spec import ModelSpec
from oo_admin.record import Record
from policies.algorithms.catalog import PolicySpec
from simulations.records.scenario import Scenario

JudgeMode = Literal["rule", "llm", "command", "file"]
# What a run is called, by its judge.
JUDGED = {"rule": "rule-judged", "llm": "model-judged", "command": "model-judged", "file": "judged by file"}


def audience(history_rounds: int, n_rounds: int) -> str:
    """Whom a verdict is about, and over how many tips."""
    tips = "tip" if n_rounds == 1 else f"{n_rounds:,} tips"
    if not history_rounds:
        return f"new users, over their first {tips}"
    history = f"{history_rounds:,} tip{'s' * (history_rounds > 1)}"
    return f"existing users with {history} of history, over their next {tips}"


def with_audience(sentence: str, audience: str) -> str:
    return f"{sentence} This is about {audience}."


class JudgeSpec(Record):
    mode: JudgeMode = "rule"
    model: ModelSpec | None = None  # for `llm` and `command`
    wave_rounds: int | None = None  # for `file`; None scores every round before any is judged

    @property
    def is_rule(self) -> bool:
        return self.mode == "rule"

    @property
    def label(self) -> str:
        return JUDGED[self.mode]

    @property
    def description(self) -> str:
        """Safe to show: it has no command line or address."""
        return f"{self.label} ({self.model.label})" if self.model else self.label


class RunConfig(Record):
    n_users: int
    n_rounds: int
    tasks_per_round: int
    seed: int
    min_effect: float
    policies: tuple[PolicySpec, ...]  # the first is the baseline
    scenario: Scenario
    engine_version: int
    # The policies that are there only to show the size of noise. They are not challengers.
    controls: tuple[str, ...] = ()
    judge: JudgeSpec = JudgeSpec()
    # The baseline plays these first, and every policy learns from them. Only the `n_rounds` after are kept.
    history_rounds: int = 0

    @property
    def audience(self) -> str:
        return audience(self.history_rounds, self.n_rounds)

    @property
    def policy_names(self) -> list[str]:
        return [policy.name for policy in self.policies]

    @property
    def n_challengers(self) -> int:
        return len(self.policies) - 1 - len(self.controls)

    @property
    def paired_with(self) -> list[int]:
        """Whom each policy is compared with: the baseline, but a control `NAME@LABEL` with `NAME`."""
        names = self.policy_names
        return [
            names.index(name.partition("@")[0]) if name in self.controls and "@" in name else 0
            for name in names
        ]

    @property
    def persona_names(self) -> list[str]:
        return [persona.name for persona in self.scenario.personas]

    @property
    def has_memory(self) -> bool:
        """Whether a round can depend on the reactions before it, other than through what a policy learns."""
        return self.scenario.remembers or any(policy.remembered for policy in self.policies)

    @property
    def policies_learn(self) -> bool:
        """False where every tip is picked before the first reward comes back."""
        return self.judge.mode != "file" or (self.judge.wave_rounds or self.n_rounds) < self.n_rounds

    @property
    def most_judgments_per_user(self) -> int:
        """Policies that pick the same tip share one, unless users remember."""
        if self.scenario.remembers:
            return self.history_rounds + self.n_rounds * len(self.policies)
        return self.history_rounds + self.n_rounds * min(len(self.policies), self.tasks_per_round)

    @property
    def most_judgments(self) -> int:
        return self.n_users * self.most_judgments_per_user

    @property
    def rounds_played(self) -> int:
        return self.history_rounds + self.n_rounds

    @property
    def n_decisions(self) -> int:
        """Those that become events, which the history's do not. Where users remember, it is the most."""
        return self.n_users * self.n_rounds * len(self.policies)
