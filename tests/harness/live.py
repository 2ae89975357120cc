"""Decisions stored straight into the log, and the chores that count them."""

from datetime import timedelta

from django.utils import timezone

from policies.models import PolicyVersion
from policies.serving.models import Decision
from simulations.live.sums import count_for_a_turn
from simulations.trials.monitor import watch_trials


def log(count=1, policy="egreedy-v1", days_ago=0, **fields):
    """Real users' tips from /serve/active, unless `fields` say otherwise."""
    when = timezone.now() - timedelta(days=days_ago)
    usual = {"user_id": "ada", "via_active": True, "hour": 9, "candidates": [{"id": "t1"}], "tip_id": "t1"}
    usual |= {"created_at": when, "rewarded_at": when if "reward" in fields else None}
    version = PolicyVersion.objects.get(name=policy)
    return Decision.objects.bulk_create(Decision(policy=version, **usual | fields) for _ in range(count))


def count_traffic():
    """As the scheduler does, for trials and for the daily sums."""
    watch_trials()
    while not count_for_a_turn():
        pass
