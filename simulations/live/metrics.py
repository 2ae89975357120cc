"""The metrics of real traffic, from the daily sums."""

from collections.abc import Iterator

from django.db.models import Count, F, Sum

from oo_admin.metrics.families import Metric, counter, gauge
from policies.selectors import active_version
from policies.serving.models import Decision, Delivery
from simulations.live.models import DailySums


def collect() -> Iterator[Metric]:
    by_policy = DailySums.objects.filter(simulated=False).values_list("policy__name")
    for name, meaning, column in (
        ("oo_tips", "Tips that a policy picked for real users.", F("tips")),
        ("oo_rewards", "Real users' rewards.", F("answered") + F("rewards_without_tip")),
        ("oo_fallbacks", "Scores that a policy failed, and another answered.", F("fallbacks")),
    ):
        yield counter(name, meaning, ["policy"], by_policy.annotate(total=Sum(column)))
    waiting = Decision.objects.filter(delivery=Delivery.WAITING).aggregate(n=Count("policy"))["n"]
    yield gauge("oo_rewards_waiting", "Rewards that wait for a remote policy's service.", [], [[waiting]])
    yield gauge("oo_active_policy", "1 for the active policy.", ["policy"], [(active_version().name, 1)])
