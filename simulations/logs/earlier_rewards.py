"""For a served decision with a reward: the user's rewards that its policy could have learned from."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial

from django.db.models import Count, QuerySet

from policies.models import PolicyVersion
from policies.serving.models import Decision, History, UserState
from simulations.logs.by_user import ByUser
from simulations.logs.evaluation.targets import learns


def earlier_rewards() -> ByUser:
    learners = {version.pk for version in PolicyVersion.objects.all() if learns(version.spec)}
    return ByUser(partial(_counted, learners), "earlier_rewards")


def pruned_users(users: Collection[str]) -> set[str]:
    """Those of whom retention has dropped a reward."""
    history, own = _dropped_rewards(users)
    return {*history, *(user for user, _, _ in own)}


def _counted(learners: Collection[int], users: Collection[str]) -> Iterator[tuple[int, int]]:
    """A policy has its own, and at `/serve/active` it catches up with those that others got there."""
    history, own = _dropped_rewards(users)
    rows = _rewarded(users).order_by("user_id", "pk").values_list("pk", "user_id", "policy", "via_active")
    for key, user, policy, via_active in rows.iterator():
        shared = history[user] if via_active else own[user, policy, True]
        yield key, shared + own[user, policy, False] if policy in learners else 0
        history[user] += via_active
        own[user, policy, via_active] += 1


def _rewarded(users: Collection[str]) -> QuerySet[Decision]:
    return Decision.objects.filter(user_id__in=users, simulated=False, reward__isnull=False)


def _dropped_rewards(users: Collection[str]) -> tuple[Counter[str], Counter[tuple[str, int, bool]]]:
    """Rewards that retention has dropped: from each history, and at least so many more from each state."""
    # Read before the log, so that a reward which comes in between does not look like a dropped one.
    histories = History.objects.filter(user_id__in=users, simulated=False)
    history = Counter(dict(histories.values_list("user_id", "length")))
    real = UserState.objects.filter(user_id__in=users, simulated=False)
    states = list(real.values_list("user_id", "policy", "pulls", "history_position"))
    counts = _rewarded(users).values_list("user_id", "policy", "via_active").annotate(Count("pk"))
    kept = Counter({(user, policy, via_active): n for user, policy, via_active, n in counts})
    for (user, _, via_active), n in kept.items():
        history[user] -= n * via_active
    own: Counter[tuple[str, int, bool]] = Counter()
    for user, policy, pulls, position in states:
        own[user, policy, False] = pulls - kept[user, policy, False] - max(position, kept[user, policy, True])
    return +history, +own
