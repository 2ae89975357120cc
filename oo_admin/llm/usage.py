"""Counting a job's calls, tokens and failures. The counts are in the database, so all workers share them."""

from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.db.models import F

from oo_admin.llm.messages import Failure, FailureKind, Reply
from oo_admin.llm.models import FailureCount, Usage
from oo_admin.retries import OUTAGE_LENGTH

_EXAMPLE_LENGTH = 2_000


@dataclass(frozen=True)
class Failures:
    kind: FailureKind
    count: int
    # Of the first one.
    message: str
    text: str


@dataclass(frozen=True)
class JobUsage:
    model: str = ""
    calls: int = 0
    retries: int = 0
    cache_hits: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    # The commonest first.
    failures: tuple[Failures, ...] = ()

    @property
    def n_failures(self) -> int:
        return sum(each.count for each in self.failures)


def usage_of(job_id: UUID) -> JobUsage:
    """All zeros for a job that has asked nothing."""
    row = Usage.objects.filter(pk=job_id).first()
    if row is None:
        return JobUsage()
    failures = tuple(
        Failures(FailureKind(each.kind), each.count, each.message, each.text)
        for each in row.failure_counts.order_by("-count", "kind")
    )
    return JobUsage(
        row.model, row.calls, row.retries, row.cache_hits, row.input_tokens, row.output_tokens, failures
    )


class Meter:
    def __init__(self, job_id: UUID, model: str) -> None:
        usage, _ = Usage.objects.get_or_create(job_id=job_id, defaults={"model": model})
        self._job_id, self._row = job_id, Usage.objects.filter(pk=job_id)
        self.token_limit = usage.token_limit
        self.refused_fields = set(usage.refused_fields.split())

    def keep_token_limit(self, limit: int) -> None:
        if limit > self.token_limit:
            self.token_limit = limit
            self._row.filter(token_limit__lt=limit).update(token_limit=limit)

    def keep_refused_field(self, name: str) -> None:
        self.refused_fields.add(name)
        self._row.update(refused_fields=" ".join(sorted(self.refused_fields)))

    def lengthen_streak(self) -> bool:
        """Whether this failure makes an outage. The count then starts again, for the job's retry."""
        self._row.update(failures_in_a_row=F("failures_in_a_row") + 1)
        return bool(self._row.filter(failures_in_a_row__gte=OUTAGE_LENGTH).update(failures_in_a_row=0))

    def end_streak(self) -> None:
        self._row.filter(failures_in_a_row__gt=0).update(failures_in_a_row=0)

    def reserve_call(self, is_retry: bool) -> bool:
        """False at the cap. A call is counted before it is made, so a killed worker's calls count too."""
        below_cap = self._row.filter(calls__lt=settings.OO_LLM_MAX_CALLS)
        return bool(below_cap.update(calls=F("calls") + 1, retries=F("retries") + int(is_retry)))

    def count_hits(self, n_hits: int) -> None:
        if n_hits:
            self._row.update(cache_hits=F("cache_hits") + n_hits)

    def count_tokens(self, reply: Reply) -> None:
        if reply.input_tokens or reply.output_tokens:
            self._row.update(
                input_tokens=F("input_tokens") + reply.input_tokens,
                output_tokens=F("output_tokens") + reply.output_tokens,
            )

    def count_failure(self, failure: Failure, text: str) -> None:
        example = {"message": failure.message, "text": text[:_EXAMPLE_LENGTH]}
        row, _ = FailureCount.objects.get_or_create(
            usage_id=self._job_id, kind=failure.kind.value, defaults=example
        )
        FailureCount.objects.filter(pk=row.pk).update(count=F("count") + 1)
