from django.db.models import Q, QuerySet

from oo_admin.alerts.models import Alert, Delivery


def history() -> QuerySet[Alert]:
    """Newest first. A ping is news only if it did not arrive."""
    lost = Delivery.objects.exclude(cause="").values("alert")
    alerts = Alert.objects.filter(~Q(kind=Alert.PING) | Q(pk__in=lost))
    return alerts.order_by("-pk").prefetch_related("deliveries")


def failing() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING).exclude(cause="")


def was_raised(key: str) -> bool:
    return Alert.objects.filter(key=key).exists()
