from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from oo_admin.models import Requested
from policies.models import PolicyVersion
from policies.serving.packed_json import PackedJSONField

MAX_FAILURE_LENGTH = 200
REWARD_KEY_BYTES = 16


def simulated_is(value: bool) -> Q:
    """For an index that has the column. SQLite seeks no boolean that is not compared with a value."""
    return Q(simulated__in=[value])


class UserState(models.Model):
    """What one policy has learned about one user. The first reward creates it."""

    policy = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="user_states", db_index=False)
    user_id = models.CharField(max_length=255)
    # The policy's arrays as a .npz file. Empty until it has learned something.
    arrays = models.BinaryField(default=b"")
    pulls = models.PositiveBigIntegerField(default=0)
    cumulative_reward = models.FloatField(default=0)
    # Rewards in the user's history that it passed over, since they lack a feature that it reads.
    skipped = models.PositiveBigIntegerField(default=0)
    # It has dealt with the user's history up to this position, and with its own policy's rewards beyond it.
    history_position = models.PositiveBigIntegerField(default=0)
    # Whether it has learned from any of that history, and not just from rewards by name.
    holds_history = models.BooleanField(default=False)
    # True only if every reward was.
    simulated = models.BooleanField(default=False)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["policy", "user_id"], name="one_state_per_user")]
        indexes = [
            models.Index(fields=["simulated", "updated_at"], name="states_by_age"),
            models.Index(fields=["policy", "simulated", "updated_at"], name="states_by_policy"),
            models.Index(fields=["user_id"], name="states_by_user"),
        ]

    def __str__(self) -> str:
        return f"{self.user_id} under {self.policy}"

    def get_absolute_url(self) -> str:
        return reverse("serving:user", args=[self.pk])

    @property
    def mean_reward(self) -> float | None:
        return self.cumulative_reward / self.pulls if self.pulls else None


class History(models.Model):
    """Numbers one user's rewards through `/serve/active`.

    A number is taken under this row's lock, so numbers commit in order, which decisions' ids do not.
    """

    user_id = models.CharField(max_length=255)
    simulated = models.BooleanField(default=False)
    length = models.PositiveBigIntegerField(default=0)
    # The length at the last reset. No policy catches up with the rewards up to there.
    forgotten = models.PositiveBigIntegerField(default=0)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "histories"
        constraints = [models.UniqueConstraint(fields=["user_id", "simulated"], name="one_history_per_user")]
        indexes = [models.Index(fields=["simulated", "updated_at"], name="histories_by_age")]

    def __str__(self) -> str:
        return f"History of {self.user_id}"


class Trial(Requested):
    """A challenger that `/serve/active` serves to a share of users, beside the active policy."""

    class Status(models.TextChoices):
        RUNNING = "running"
        STOPPED = "stopped"
        PROMOTED = "promoted"

    challenger = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="challenger_trials")
    # The active policy. A change of that ends the trial.
    control = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="+")
    # The local policy that answers when the challenger cannot.
    fallback = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="fallback_trials")
    share = models.FloatField()
    # Makes this trial's split independent of every other's.
    salt = models.CharField(max_length=32)
    reward_wait_seconds = models.PositiveIntegerField()
    # A practice trial splits simulated users alone, and any other splits real users alone.
    practice = models.BooleanField(default=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    reason = models.TextField()
    # Names and not links, so that they outlast the accounts.
    started_by = models.CharField(max_length=150)
    started_at = models.DateTimeField(default=timezone.now)
    ended_by = models.CharField(max_length=150, blank=True)
    ended_at = models.DateTimeField(null=True)
    ended_because = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["status"], condition=Q(status="running"), name="one_trial_at_a_time"
            ),
            models.CheckConstraint(condition=Q(share__gt=0, share__lte=0.5), name="at_most_half_in_a_trial"),
        ]

    def __str__(self) -> str:
        return f"Trial of {self.challenger} against {self.control}"

    def get_absolute_url(self) -> str:
        return reverse("trials:detail", args=[self.pk])


class Counted(models.IntegerChoices):
    """How much of a decision some stored sums include."""

    NOTHING = 0
    TIP = 1
    TIP_AND_REWARD = 2


def uncounted(field: str) -> Q:
    """The decisions of which the sums that `field` tracks lack a part. An index holds just these."""
    return Q(**{field: Counted.NOTHING.value}) | Q(**{field: Counted.TIP.value}, reward__isnull=False)


class Delivery(models.TextChoices):
    """How a logged reward fared on its way to its policy. Blank where a local policy learned from it."""

    WAITING = "waiting", "Waiting to be sent"
    UNCONFIRMED = "unconfirmed", "Sent, not confirmed"
    DELIVERED = "delivered", "Delivered"
    FAILED = "failed", "Failed"


# Not `__in`, which SQLite cannot match with an index's condition.
UNDELIVERED = Q(delivery="waiting") | Q(delivery="unconfirmed") | Q(delivery="failed")


class Note(models.TextChoices):
    """What was unusual about a request's features."""

    OUT_OF_RANGE = "out_of_range", "Number out of range"
    NEW_LEVEL = "new_level", "New level"
    NOT_LOGGED = "not_logged", "Values not logged"
    OUTSIDE_TRIAL = "outside_trial", "Left out of a trial"


class HasNote(models.Func):
    """`notes__has_key`, with the key in the statement's text, where an index's condition can match it."""

    output_field = models.BooleanField()
    template = "(%(expressions)s ? '%(note)s')"

    def __init__(self, note: str) -> None:
        super().__init__("notes", note=Note(note).value)

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(
            compiler, connection, template="(JSON_TYPE(%(expressions)s, '$.%(note)s') NOTNULL)"
        )


def _by_time(name: str, condition: Q) -> models.Index:
    """With the policy, so that a filter on it need not visit the rows that it passes over."""
    return models.Index(fields=["created_at", "policy"], condition=condition, name=name)


class Decision(models.Model):
    """A served decision with its reward, once that comes; or, where `scored` is false, a reward alone."""

    policy = models.ForeignKey(PolicyVersion, models.PROTECT, related_name="decisions", db_index=False)
    user_id = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)
    simulated = models.BooleanField(default=False)
    via_active = models.BooleanField(default=False)
    scored = models.BooleanField(default=True)

    hour = models.PositiveSmallIntegerField(null=True)
    weekday = models.PositiveSmallIntegerField(null=True)
    # The other features of the moment and the user, as they were sent.
    context = PackedJSONField(default=dict)
    # Each has `id`; `is_overdue`, `task_age_days` and `priority` if they were sent; and any others under
    # `features`. A reward alone has only its own tip.
    candidates = PackedJSONField()
    # For each `Note` that applies, the features that it is about. Null if none does.
    notes = models.JSONField(null=True)
    # The user's `fatigue` and the candidates' `times_shown`, where a policy needed them.
    memory = PackedJSONField(null=True)
    # True where this console forwarded the request to itself, so that the log has its tip twice. Else null.
    came_back = models.BooleanField(null=True)
    tip_id = models.CharField(max_length=255)
    score = models.FloatField(null=True)
    propensity = models.FloatField(null=True)

    # How long the pick took, with any wait for a service.
    latency_ms = models.FloatField(null=True)
    # Where `policy` answered in place of one that failed: that one, and the cause.
    fallback_for = models.ForeignKey(
        PolicyVersion, models.PROTECT, null=True, related_name="+", db_index=False
    )
    failure = models.CharField(max_length=MAX_FAILURE_LENGTH, blank=True)

    trial = models.ForeignKey(Trial, models.PROTECT, null=True, related_name="decisions", db_index=False)
    # The user's arm in that trial, whichever policy answered.
    in_challenger_arm = models.BooleanField(default=False)
    counted_in_trial = models.PositiveSmallIntegerField(choices=Counted, default=Counted.NOTHING)
    counted_by_day = models.PositiveSmallIntegerField(choices=Counted, default=Counted.NOTHING)

    reward = models.FloatField(null=True)
    action = models.CharField(max_length=10, blank=True)
    dwell_ms = models.PositiveIntegerField(null=True)
    rewarded_at = models.DateTimeField(null=True)
    # A digest of the reward's Idempotency-Key, its user and the policy that it was addressed to.
    reward_key = models.BinaryField(max_length=REWARD_KEY_BYTES, null=True)
    # The features to learn from, where the reward's request set them apart from the decision's.
    reward_features = PackedJSONField(null=True)
    # The reward's number in its user's `History`, from 1.
    history_position = models.PositiveIntegerField(null=True)
    delivery = models.CharField(max_length=12, choices=Delivery, blank=True)
    delivery_failure = models.CharField(max_length=MAX_FAILURE_LENGTH, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["reward_key"], condition=Q(reward_key__isnull=False), name="one_reward_per_key"
            ),
            models.CheckConstraint(
                condition=Q(scored=True) | Q(reward__isnull=False), name="a_decision_or_a_reward"
            ),
        ]
        # An index of every decision costs 30 to 50 of its 400 bytes, so all but two hold only a few.
        indexes = [
            models.Index(fields=["user_id", "id"], name="latest_by_user"),
            models.Index(fields=["policy", "created_at"], name="decisions_by_policy"),
            models.Index(fields=["user_id"], condition=Q(reward__isnull=True), name="unrewarded_by_user"),
            models.Index(fields=["policy", "id"], condition=Q(delivery="waiting"), name="rewards_to_deliver"),
            # All of these are scored. SQLite keeps equal keys in the order of ids, and PostgreSQL stores one.
            models.Index(fields=["scored"], condition=Q(reward__isnull=True), name="unrewarded_decisions"),
            _by_time("rewards_alone", Q(scored=False)),
            _by_time("undelivered_rewards", UNDELIVERED),
            _by_time("fallbacks", Q(fallback_for__isnull=False)),
            _by_time("simulated_decisions", Q(simulated=True)),
            *(_by_time(f"noted_{note}", Q(HasNote(note))) for note in Note.values),
            models.Index(fields=["id"], condition=uncounted("counted_by_day"), name="to_count_by_day"),
            models.Index(
                fields=["trial", "id"],
                condition=Q(trial__isnull=False) & uncounted("counted_in_trial"),
                name="to_count_in_trial",
            ),
        ]

    def __str__(self) -> str:
        return f"Decision {self.pk}" if self.scored else f"Reward {self.pk}, with no decision"

    def get_absolute_url(self) -> str:
        return reverse("serving:decision", args=[self.pk])
