"""Reading what conformance checks found."""

from collections.abc import Iterable

from django.db.models import QuerySet

from policies.algorithms.catalog import PolicySpec, RemoteSettings
from policies.models import PolicyVersion
from policies.remote.conformance.models import ConformanceCheck
from policies.remote.conformance.report import Grade, Report


def address_of(settings: RemoteSettings) -> str:
    return f"{settings.url}/score{settings.suffix}"


def checks_of(version: PolicyVersion) -> QuerySet[ConformanceCheck]:
    """The latest first."""
    return ConformanceCheck.objects.filter(version=version).select_related("job").order_by("-job__created_at")


def failed_parts(address: str, without: ConformanceCheck | None = None) -> set[str]:
    """The fields of `Report` that the service there failed, each at the last check that could tell."""
    checks = ConformanceCheck.objects.filter(address=address).order_by("job__finished_at")
    if without:
        checks = checks.exclude(pk=without.pk)
    parts = [part for part in Report.model_fields if part != "apart"]
    failed: dict[str, bool] = {}
    for apart, *grades in checks.values_list(
        "keeps_users_apart", *(f"findings__{part}__grade" for part in parts)
    ):
        decided = {Grade.PASSED: False, Grade.FAILED: True}
        failed |= {
            part: decided[grade] for part, grade in zip(parts, grades, strict=True) if grade in decided
        }
        if apart is not None:
            failed["apart"] = not apart
    return {part for part, is_failed in failed.items() if is_failed}


def sharing_state(policies: Iterable[PolicySpec]) -> list[str]:
    """Those whose service mixed its users at the last check that could tell. At most one query."""
    addresses = {spec.name: address_of(spec.remote) for spec in policies if spec.remote}
    decided = ConformanceCheck.objects.filter(address__in=addresses.values(), keeps_users_apart__isnull=False)
    latest = dict(decided.order_by("job__finished_at").values_list("address", "keeps_users_apart"))
    return [name for name, address in addresses.items() if latest.get(address) is False]
