"""What was known when a policy was promoted. A promotion keeps this copy, which outlasts its sources."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import Field, model_validator

from oo_admin.record import LenientRecord
from simulations.records.config import RunConfig
from simulations.records.result import Comparison, Difference, Interval, Outcome, Verdict


class RunEvidence(LenientRecord):
    """The run that a promotion rests on."""

    run_id: UUID
    run_name: str
    finished_at: datetime | None
    config: RunConfig
    verdict: Verdict
    # The policy's name in the run, which may have a label.
    subject: str
    # Services that mixed their users, in the records of the first release. Its verdicts had no caveats.
    sharing_state: tuple[str, ...] = ()

    @property
    def caveats(self) -> tuple[str, ...]:
        if not self.sharing_state:
            return self.verdict.caveats
        return (
            "The intervals assume too much: a conformance check found that the service behind "
            f"{', '.join(self.sharing_state)} lets one user’s rewards change what others get.",
        )

    @property
    def comparison(self) -> Comparison | None:
        """None if the subject was the baseline."""
        return next((each for each in self.verdict.comparisons if each.challenger == self.subject), None)

    @property
    def absent_personas(self) -> list[str]:
        if not self.comparison or not self.comparison.personas:
            return []
        seen = {effect.persona for effect in self.comparison.personas}
        return [name for name in self.config.persona_names if name not in seen]


class Finding(LenientRecord):
    """What one source says of the candidate against the active policy, whichever was its baseline."""

    kind: Literal["run", "night", "log evaluation", "trial"]
    id: str
    name: str
    path: str = Field(description="Of its page in the console.")
    at: datetime
    outcome: Outcome
    difference: float | None = Field(description="The candidate minus the active policy, in reward per tip.")
    interval: Interval | None
    retention: Difference | None = Field(
        default=None, description="The same difference in the share of users kept, where they can leave."
    )
    contrary: bool
    about: str = Field(description="Which users, and how many tips.")
    simulated: bool
    keeps_history: bool = Field(description="Its users had their history under the active policy.")
    caveats: tuple[str, ...] = ()
    sentence: str = Field(default="", description="A trial's verdict, in its own words.")


class Evidence(LenientRecord):
    # What the promotion rests on: one of these two, or neither.
    run: RunEvidence | None = None
    trial: Finding | None = None
    # The other sources, the contrary ones first. None in records from before they were gathered.
    others: tuple[Finding, ...] | None = None
    # How many more there were. None of those is contrary.
    left_out: int = 0
    # Why the evidence does not justify the promotion. With none, no reason is needed.
    shortfalls: tuple[str, ...] = ()
    # What else the person was told to expect. These demand no reason.
    warnings: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_the_first_release(cls, stored: Any) -> Any:
        """It kept the run's fields at the top."""
        if isinstance(stored, dict) and "run_id" in stored:
            return {"run": stored, "shortfalls": stored["shortfalls"]}
        return stored

    @property
    def others_have_retention(self) -> bool:
        return any(each.retention for each in self.others or ())

    @property
    def contrary(self) -> list[Finding]:
        return [each for each in self.others or () if each.contrary]
