"""Nights as the pages read them."""

from dataclasses import dataclass
from functools import cached_property

from policies.selectors import active_version, available_policies
from simulations.nightly.findings import Fault, Findings, Reading
from simulations.nightly.models import Night, NightStatus, Schedule
from simulations.nightly.notifications import ADVICE
from simulations.records.config import with_audience

NIGHTS_CHARTED = 90
# Tone and icon.
_LOOKS: dict[str, tuple[str, str]] = {
    NightStatus.RUNNING: ("plain", "refresh"),
    NightStatus.OK: ("good", "check"),
    NightStatus.CHANGED: ("info", "git-compare"),
    NightStatus.FAILED: ("bad", "x"),
    NightStatus.MISSED: ("unsure", "clock"),
}


@dataclass(frozen=True)
class NightEntry:
    night: Night

    @property
    def compared_nothing(self) -> bool:
        return self.night.status == NightStatus.OK and self.night.had_no_challenger

    @property
    def label(self) -> str:
        return "Nothing compared" if self.compared_nothing else self.night.get_status_display()

    @property
    def tone(self) -> str:
        return "unsure" if self.compared_nothing else _LOOKS[self.night.status][0]

    @property
    def icon(self) -> str:
        return "alert" if self.compared_nothing else _LOOKS[self.night.status][1]

    @cached_property
    def findings(self) -> Findings | None:
        night = self.night
        return Findings.model_validate(night.findings) if night.findings and night.closed_at else None

    @property
    def headline(self) -> str:
        """It stands beside the status, so it does not repeat it."""
        return self.night.cause or (self.findings.headline if self.findings else "This night is under way.")

    @property
    def verdict(self) -> str:
        """Of a night that was measured."""
        found = self.findings
        return with_audience(found.verdict, found.setup.audience) if found and found.setup else ""

    @cached_property
    def caveats(self) -> tuple[str, ...]:
        """Today's, or those that the night closed with if its run was deleted."""
        if self.night.run:
            return self.night.run.caveats
        return self.findings.caveats if self.findings else ()

    @property
    def advice(self) -> str:
        if self.findings is None:
            # Of several missed nights, only the last has findings.
            return ADVICE[Fault.MACHINERY] if self.night.status == NightStatus.MISSED else ""
        if self.findings.fault:
            return ADVICE[self.findings.fault]
        if self.findings.in_regression:
            return "The machinery worked; it is a policy that fell. It is safe to run again."
        if self.night.had_no_challenger:
            return "It had no challenger, so it only watched the active policy."
        return "Nothing broke."


@dataclass(frozen=True)
class ChallengerStreaks:
    """The challengers' streaks, as of the latest good night."""

    night: Night
    findings: Findings
    is_current: bool  # its baseline is still the active policy
    recommended: list[Reading]

    @property
    def caveats(self) -> tuple[str, ...]:
        return NightEntry(self.night).caveats


def good_nights(schedule: Schedule) -> list[tuple[Night, Findings]]:
    """The latest, oldest first."""
    good = schedule.nights.filter(status__in=[NightStatus.OK, NightStatus.CHANGED]).exclude(findings=None)
    latest = list(good.order_by("-slot")[:NIGHTS_CHARTED])
    return [(night, Findings.model_validate(night.findings)) for night in reversed(latest)]


def streaks_after(night: Night, findings: Findings) -> ChallengerStreaks:
    is_current = findings.setup is not None and findings.setup.baseline == active_version().name
    available = available_policies() if is_current else {}
    readings = (findings.reading(name) for name in findings.recommended if name in available)
    return ChallengerStreaks(night, findings, is_current, list(filter(None, readings)))
