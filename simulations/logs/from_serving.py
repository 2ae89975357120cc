"""The console's own serving log: its decisions as plain records, and as a `Log`."""

from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from oo_admin.pages.lists import key_batches
from policies.algorithms.memory import MEMORY_FEATURES
from policies.models import PolicyVersion
from policies.serving.models import Decision
from simulations.logs.earlier_rewards import earlier_rewards
from simulations.logs.earlier_tips import earlier_tips
from simulations.logs.importer.log import Log
from simulations.logs.importer.served import served_log

_BATCH = 500
# Each field's name in a record, and where it is stored.
_FIELDS = {
    "decision_id": "id",
    **{name: name for name in ("created_at", "user_id")},
    **{name: f"{name}__name" for name in ("policy", "fallback_for")},
    **{name: name for name in ("simulated", "scored", "via_active", "trial_id", "in_challenger_arm")},
    **{name: name for name in ("hour", "weekday", "context", "candidates", "tip_id", "score", "propensity")},
    **{name: name for name in ("reward", "action", "dwell_ms", "rewarded_at")},
}
_UNKNOWN = dict.fromkeys(("earlier_rewards", *MEMORY_FEATURES))


def serving_log(
    policy: PolicyVersion | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    users: Callable[[str], bool] = lambda user: True,
) -> Log:
    """Real traffic of `users` from `since` to just before `until`. The notes count what else is left out."""
    filters = {"policy": policy, "created_at__gte": since, "created_at__lt": until}
    decisions = Decision.objects.filter(**{name: value for name, value in filters.items() if value})
    real = served_batches(decisions.filter(simulated=False), users)
    return served_log(real, simulated=decisions.filter(simulated=True).count())


def served_batches(
    decisions: QuerySet[Decision], users: Callable[[str], bool] = lambda user: True
) -> Iterator[list[dict[str, Any]]]:
    """Oldest first. No query is open between batches, so the caller may take as long as it likes."""
    whole = Decision.objects.order_by("pk").values_list(*_FIELDS.values())
    with closing(earlier_rewards()) as counter, closing(earlier_tips()) as tips:
        for keys in key_batches(decisions.order_by("pk"), _BATCH):
            rows = (dict(zip(_FIELDS, values, strict=True)) for values in whole.filter(pk__in=keys))
            found = [row for row in rows if users(row["user_id"])]
            real = {row["decision_id"]: row for row in found if not row["simulated"]}
            rewarded = {key: row["user_id"] for key, row in real.items() if row["reward"] is not None}
            earlier = counter.of(rewarded)
            memories = tips.of({key: row["user_id"] for key, row in real.items()})
            for row in found:
                row["action"], key = row["action"] or None, row["decision_id"]
                row |= _UNKNOWN | earlier.get(key, {}) | memories.get(key, {})
            # One that could not be counted has just been erased.
            erased = (rewarded.keys() - earlier.keys()) | (real.keys() - memories.keys())
            yield [row for row in found if row["decision_id"] not in erased]
