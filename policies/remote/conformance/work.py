"""A conformance check as a job of one step, which pauses between trials."""

import time
from random import Random

from oo_admin.jobs.kinds import TURN_SECONDS, JobFailed, Pause, Save
from oo_admin.jobs.lease import Lease
from policies.remote.client import PolicyClient
from policies.remote.conformance.grades import report_on
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.probes import TIME_LIMIT_SECONDS, TRIALS, Observations, Prober
from policies.remote.conformance.report import Grade
from policies.remote.service import CredentialGone, Service


class ConformanceWork:
    def perform(self, lease: Lease) -> Save | Pause:
        check = ConformanceCheck.objects.select_related("version").get(pk=lease.job_id)
        assert check.version.spec.remote
        try:
            service = Service.of(check.version.spec.remote)
        except CredentialGone as error:
            raise JobFailed(str(error)) from None
        seen = Observations.model_validate_json(lease.checkpoint() or "{}")
        turn_ends = time.monotonic() + TURN_SECONDS
        with PolicyClient(service) as client:
            experiment = Prober(client, seen, Random())
            while True:
                experiment.add_trial()
                if seen.is_complete:
                    break
                lease.report(max(len(seen.trials) / TRIALS, seen.seconds / TIME_LIMIT_SECONDS))
                if time.monotonic() >= turn_ends:
                    return Pause(seen.model_dump_json().encode())
        report = report_on(seen)
        check.findings = report.model_dump(mode="json")
        check.keeps_users_apart = {Grade.PASSED: True, Grade.FAILED: False}.get(report.apart.grade)
        return check.save

    def finish(self, lease: Lease) -> Save:
        """The one step has stored the report."""
        return lambda: None
