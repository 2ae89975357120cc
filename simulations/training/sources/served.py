"""The real decisions that were served here and got a reward, a batch at a time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np
from django.db.models import QuerySet

from oo_admin.errors import InvalidInput
from policies.algorithms.feature_list import Feature
from policies.algorithms.memory import MEMORY_FEATURES
from policies.algorithms.origin import Origin
from policies.algorithms.situation import Situation
from policies.serving import inputs as requests
from policies.serving.logged import inputs_of
from policies.serving.models import Decision
from simulations.logs.by_user import ByUser
from simulations.logs.earlier_tips import earlier_tips
from simulations.logs.from_serving import serving_log
from simulations.training.fitting.inputs import Inputs
from simulations.training.fitting.sample import Sample
from simulations.training.sources import Progress
from simulations.training.sources.log import features_in, left_out

# What clients send now is judged from so many of the latest decisions.
_RECENT = 20_000
_BATCH = 5_000
_MANY_UNANSWERED = 0.2


def rewarded_decisions(since: datetime | None) -> QuerySet[Decision]:
    return _real(since).filter(reward__isnull=False)


def _real(since: datetime | None) -> QuerySet[Decision]:
    return Decision.objects.filter(
        simulated=False, scored=True, **({"created_at__gte": since} if since else {})
    )


def start_of_latest(decisions: QuerySet[Decision], most: int) -> datetime | None:
    """None if there are no more than `most`."""
    return next(iter(decisions.order_by("-pk").values_list("created_at", flat=True)[most : most + 1]), None)


def require_served(since: datetime | None) -> None:
    if not rewarded_decisions(since).exists():
        period = "in that period" if since else "yet"
        raise InvalidInput(
            {"served": f"No real decision has had a reward {period}. Simulated ones do not count."}
        )


class ServedSource:
    def __init__(self, since: datetime | None) -> None:
        require_served(since)
        self._since = since
        recent = serving_log(since=start_of_latest(_real(since), _RECENT) or since)
        self.features, self.patchy = features_in(recent)
        self.remembered = MEMORY_FEATURES

    def origin(self, description: str) -> Origin:
        return Origin(description=description)

    def read(self, inputs: Inputs, sample: Sample, progress: Progress) -> list[str]:
        with closing(earlier_tips()) as memories:
            return self._read(inputs, sample, progress, memories)

    def _read(self, inputs: Inputs, sample: Sample, progress: Progress, memories: ByUser) -> list[str]:
        decisions = rewarded_decisions(self._since).order_by("pk")
        last, end, n_read, n_lacking = 0, decisions.latest("pk").pk, 0, 0
        total = decisions.count()
        # By key, so that no query stays open while the service writes.
        while batch := list(decisions.filter(pk__gt=last, pk__lte=end).values_list("pk", "user_id")[:_BATCH]):
            counts = Counter(user for _, user in batch)
            wanted = set(compress(counts, sample.meet(list(counts), np.array(list(counts.values())))))
            kept = decisions.filter(pk__in=[pk for pk, user in batch if user in wanted])
            rows = list(kept.only("user_id", "reward", "tip_id", "hour", "weekday", "context", "candidates"))
            known = memories.of({row.pk: row.user_id for row in rows if inputs.remembered})
            tips = [
                (row.user_id, row.reward, _shown(row, inputs.remembered, known.get(row.pk, {})))
                for row in rows
            ]
            if tips := [each for each in tips if not each[2].misfits(inputs.reads, "")]:
                users, rewards, sent = zip(*tips, strict=True)
                sample.add(users, inputs.values(_side_by_side(sent, inputs.reads)), np.array(rewards))
            last, n_read, n_lacking = batch[-1][0], n_read + len(rows), n_lacking + len(rows) - len(tips)
            progress(min(sample.n_rewards / total, 1))
        caveats = list(left_out(n_lacking, n_read))
        if (unanswered := 1 - total / _real(self._since).count()) > _MANY_UNANSWERED:
            caveats.append(
                f"{unanswered:.0%} of the decisions had no reward, and were not read. If some tips are "
                "ignored more often than others, the prior does not know."
            )
        return caveats


def _shown(decision: Decision, remembered: Sequence[str], known: Mapping[str, Any]) -> requests.Inputs:
    sent, tip_id = inputs_of(decision), decision.tip_id
    # Each is looked up only where it belongs: with the moment, or with the task.
    memory = {name: known.get(name) for name in remembered}
    return requests.Inputs({**sent.context, **memory}, {tip_id: {**sent.tasks[tip_id], **memory}})


def _side_by_side(tips: Sequence[requests.Inputs], needs: Mapping[str, Feature]) -> Situation:
    """Each decision as if it were a user's, with the tip that was shown as the one candidate."""
    arrays, levels = {}, {}
    for name, feature in needs.items():
        array, levels[name] = requests.as_array(name, feature, [tip.values(name, feature)[0] for tip in tips])
        arrays[name] = array[np.newaxis] if feature.of_task else array
    return Situation.of((1, len(tips)), arrays, levels)
