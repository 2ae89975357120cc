"""What people do with a remote policy's service."""

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin.jobs.deletion import delete_work, under_way
from oo_admin.jobs.idempotency import started_with
from oo_admin.jobs.models import ACTIVE
from oo_admin.jobs.services import start_job
from policies.algorithms.catalog import RemoteSettings
from policies.models import PolicyVersion
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.probes import try_connection
from policies.remote.conformance.report import Finding, Grade
from policies.remote.conformance.selectors import address_of, checks_of, failed_parts
from policies.remote.service import CredentialGone, Service


@transaction.atomic
def start_check(version: PolicyVersion, user: User | None, key: str = "") -> ConformanceCheck:
    """Of a remote policy. If one is under way, or `key` has started one, that is the one returned."""
    assert version.spec.remote
    PolicyVersion.objects.select_for_update().get(pk=version.pk)
    active = checks_of(version).filter(job__status__in=ACTIVE)
    if earlier := started_with(ConformanceCheck, user, key) or active.first():
        return earlier
    check = ConformanceCheck(version=version, address=address_of(version.spec.remote))
    return start_job(check, "conformance", user, key, "", step_name="check")


def try_stored_connection(settings: RemoteSettings) -> Finding:
    try:
        return try_connection(Service.of(settings))
    except CredentialGone as error:
        return Finding(grade=Grade.FAILED, text=str(error))


def obstacle_to_deleting(check: ConformanceCheck) -> str | None:
    """Verdicts take their caveats from the checks, and a deletion must not add or lift one."""
    if problem := under_way(check):
        return problem
    # Slowness is no caveat.
    failed, without = (failed_parts(check.address, left_out) - {"speed"} for left_out in (None, check))
    if failed - without:
        return (
            "It found a fault, of which runs and promotions warn. "
            "It can be deleted once the service has passed a later check."
        )
    if without - failed:
        return "It cleared a fault that an earlier check of this service found. Delete that one first."
    return None


@transaction.atomic
def delete_check(check: ConformanceCheck, user: User | None) -> None:
    """Raises `InvalidInput` with the obstacle."""
    # Two checks that found the same fault must not be deleted side by side.
    list(ConformanceCheck.objects.select_for_update().filter(address=check.address).order_by("pk").only("pk"))
    delete_work(check, user, lambda each: each.grades_in_words, obstacle_to_deleting)
