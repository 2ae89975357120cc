"""Running the checks in bounded time. A frozen server can hold a call for ever, so each runs in a thread."""

import logging
import threading
import time
from dataclasses import dataclass
from typing import Literal

from django.db import connections

from oo_admin.health.check import Check, Unhealthy
from oo_admin.health.checks import CHECKS, DATABASE

logger = logging.getLogger(__name__)

DEADLINE = 3.0
# A probe that has hung this long is given up, so that it cannot hide a recovery.
_ABANDON_AFTER = 30.0


@dataclass(frozen=True)
class CheckResult:
    check: Check
    state: Literal["ok", "failing", "unknown"]
    summary: str


class _Probing(threading.Thread):
    """Does some checks in turn, on one database connection."""

    def __init__(self, checks: tuple[Check, ...]) -> None:
        super().__init__(name="health", daemon=True)
        self.checks = checks
        self.began = time.monotonic()
        self.found: dict[Check, CheckResult] = {}

    def run(self) -> None:
        try:
            for check in self.checks:
                self.found[check] = _probe(check)
                if check is DATABASE and self.found[check].state != "ok":
                    break
        finally:
            connections.close_all()

    def findings(self, deadline: float) -> list[CheckResult]:
        self.join(max(0.0, deadline - time.monotonic()))
        found = dict(self.found)
        findings = list(found.values())
        for check in self.checks[len(found) :]:
            if check is not DATABASE and check.needs_database and findings[0].state != "ok":
                findings.append(CheckResult(check, "unknown", "Cannot tell without the database."))
            else:
                findings.append(
                    CheckResult(check, "failing", f"The {check.name} check got no answer in time.")
                )
        return findings


_lock = threading.Lock()
_latest: dict[tuple[Check, ...], _Probing] = {}


def run_checks() -> list[CheckResult]:
    deadline = time.monotonic() + DEADLINE
    on_database = tuple(check for check in CHECKS if check.needs_database)
    alone = [(check,) for check in CHECKS if not check.needs_database]
    under_way = [_start_or_share(checks) for checks in (on_database, *alone)]
    findings = [finding for probing in under_way for finding in probing.findings(deadline)]
    return sorted(findings, key=lambda finding: CHECKS.index(finding.check))


def _start_or_share(checks: tuple[Check, ...]) -> _Probing:
    """Callers share a probe that is under way, so threads do not pile up behind a frozen server."""
    with _lock:
        probing = _latest.get(checks)
        if not probing or not probing.is_alive() or time.monotonic() - probing.began > _ABANDON_AFTER:
            probing = _latest[checks] = _Probing(checks)
            probing.start()
        return probing


def _probe(check: Check) -> CheckResult:
    try:
        return CheckResult(check, "ok", check.probe())
    except Unhealthy as problem:
        return CheckResult(check, "failing", str(problem))
    except Exception as error:
        # Its text may hold a host or a user's name, so it goes to the log alone.
        logger.warning("The %s check failed: %r", check.name, error)
        return CheckResult(check, "failing", f"The {check.name} cannot be reached.")
