"""For a served decision: its user's `fatigue` and its pick's `times_shown`, as they stood then."""

from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter

from policies.algorithms.memory import FATIGUE, TIMES_SHOWN
from policies.serving.memory import LoggedTip, replayed
from policies.serving.models import Decision
from simulations.logs.by_user import ByUser
from simulations.logs.earlier_rewards import pruned_users

# After so many tips, those that retention has dropped could move fatigue by 0.005 at most.
_SETTLED = 50


def earlier_tips() -> ByUser:
    """Both are None where they cannot be known."""
    return ByUser(_remembered, FATIGUE, TIMES_SHOWN)


def _remembered(users: Collection[str]) -> Iterator[tuple[int, float | None, int | None]]:
    pruned = pruned_users(users)
    real = Decision.objects.filter(user_id__in=users, simulated=False).order_by("user_id", "pk")
    for user, rows in groupby(real.values_list("user_id", *LoggedTip._fields).iterator(), itemgetter(0)):
        for count, (tip, memory) in enumerate(replayed(LoggedTip._make(row[1:]) for row in rows)):
            if user in pruned and count < _SETTLED and not tip.memory:
                yield tip.id, None, None
            else:
                yield tip.id, memory.fatigue, memory.times_shown.get(tip.tip_id, 0)
