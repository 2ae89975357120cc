"""What checking a policy service finds."""

from enum import StrEnum

from oo_admin.record import LenientRecord
from policies.remote.call_log import Exchange


class Grade(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    UNDECIDED = "undecided"


class Finding(LenientRecord):
    grade: Grade
    text: str
    exchange: Exchange | None = None


class Report(LenientRecord):
    shape: Finding
    picks: Finding
    learns: Finding
    apart: Finding
    speed: Finding

    @property
    def rows(self) -> list[tuple[str, Finding]]:
        return [
            ("Answers in the right shape", self.shape),
            ("Picks one of the candidates", self.picks),
            ("Learns a planted preference", self.learns),
            ("Keeps users apart", self.apart),
            ("Answers quickly", self.speed),
        ]
