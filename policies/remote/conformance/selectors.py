"""Reading what conformance checks found."""

from collections.abc import Iterable

from django.db.models import QuerySet

from policies.algorithms.catalog import PolicySpec, RemoteSettings
from policies.models import PolicyVersion
from policies.remote.conformance.models import ConformanceCheck


def address_of(settings: RemoteSettings) -> str:
    return f"{settings.url}/score{settings.suffix}"


def checks_of(version: PolicyVersion) -> QuerySet[ConformanceCheck]:
    """The latest first."""
    return ConformanceCheck.objects.filter(version=version).select_related("job").order_by("-job__created_at")


def sharing_state(policies: Iterable[PolicySpec]) -> list[str]:
    """Those whose service mixed its users at the last check that could tell. At most one query."""
    addresses = {spec.name: address_of(spec.remote) for spec in policies if spec.remote}
    decided = ConformanceCheck.objects.filter(address__in=addresses.values(), keeps_users_apart__isnull=False)
    latest = dict(decided.order_by("job__finished_at").values_list("address", "keeps_users_apart"))
    return [name for name, address in addresses.items() if latest.get(address) is False]
