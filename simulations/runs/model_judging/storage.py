"""Storing and reading what a model judge adds to a shard."""

import operator
from collections.abc import Iterable
from functools import reduce

from simulations.engine.judge import Judge
from simulations.runs.judges.agreement import Agreement
from simulations.runs.judges.recording import Recording, reason_key
from simulations.runs.model_judging.models import ShardAgreement, ShardReasons
from simulations.runs.models import EventBatch, Run


def store_records(batch: EventBatch, judge: Judge) -> None:
    if isinstance(judge, Recording):
        ShardReasons.objects.create(batch=batch, reasons=judge.reasons)
        ShardAgreement.objects.create(shard=batch.shard, sums=judge.agreement.to_bytes())


def agreement_of(run: Run) -> Agreement:
    stored = ShardAgreement.objects.filter(shard__run=run).order_by("shard__index")
    sums = map(Agreement.from_bytes, stored.values_list("sums", flat=True).iterator())
    return reduce(operator.add, sums, Agreement.blank(len(run.config.persona_names)))


class Reasons:
    """Those of some users of a run. A run that no model judged has none."""

    def __init__(self, run: Run, users: Iterable[int]) -> None:
        self._reasons: dict[str, str] = {}
        if run.config.judge.model:
            shards = {user // run.users_per_shard for user in users}
            for stored in ShardReasons.objects.filter(batch__shard__run=run, batch__shard__index__in=shards):
                self._reasons |= stored.reasons

    def of(self, user: int, round_: int, policy: int) -> str:
        return self._reasons.get(reason_key(user, round_, policy), "")
