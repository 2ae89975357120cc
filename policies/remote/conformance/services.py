from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.jobs.models import ACTIVE
from oo_admin.jobs.services import create_job
from policies.models import PolicyVersion
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.selectors import address_of, checks_of


@transaction.atomic
def start_check(version: PolicyVersion, user: User | None) -> ConformanceCheck:
    """Of a remote policy. If one is under way, that is the one returned."""
    assert version.spec.remote
    PolicyVersion.objects.select_for_update().get(pk=version.pk)
    if under_way := checks_of(version).filter(job__status__in=ACTIVE).first():
        return under_way
    job = create_job("conformance", 1, user, step_name="check")
    check = ConformanceCheck.objects.create(job=job, version=version, address=address_of(version.spec.remote))
    audit.record(user, check, audit.Action.STARTED)
    return check
