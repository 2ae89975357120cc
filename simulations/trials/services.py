"""Starting, widening and ending a trial. Each raises `InvalidInput`, and then changes nothing.

All of them lock the active policy's row first, as a promotion does, so none can pass another.
"""

import secrets
from typing import Annotated

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, F, FloatField, Q, Sum
from django.db.models.functions import Cast
from django.utils import timezone
from pydantic import AfterValidator, Field, StringConstraints

from oo_admin import audit
from oo_admin.errors import InvalidInput
from oo_admin.figures import in_full
from oo_admin.jobs.idempotency import start_once, started_with
from oo_admin.record import Record
from oo_admin.text import no_nul
from policies.models import ActivePolicy, PolicyVersion
from policies.selectors import default_fallback
from policies.serving.models import Trial
from simulations.trials.models import Participant, Tally
from simulations.trials.records import Cohort, Sums
from simulations.trials.selectors import listed_trials, result_of, tally_of

MAX_SHARE = 0.5
MAX_WAIT_SECONDS = 30 * 86_400
MAX_REASON_LENGTH = 2000

Share = Annotated[float, Field(gt=0, le=MAX_SHARE, strict=True)]


class TrialTerms(Record):
    share: Share = Field(description="The share of users who get the challenger.")
    reward_wait_seconds: int = Field(
        ge=1, le=MAX_WAIT_SECONDS, strict=True, description="After this, a tip with no reward counts as 0."
    )
    reason: Annotated[
        str,
        StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_REASON_LENGTH),
        AfterValidator(no_nul),
    ]
    practice: bool = Field(default=False, description="Split simulated users, and no real ones.")


class NewShare(Record):
    share: Share


class WrongState(InvalidInput):
    """The request is sound, but a trial is running that should not be, or the reverse."""

    def __init__(self, problem: str) -> None:
        super().__init__({"": problem})


def start_trial(
    challenger: PolicyVersion,
    user: User,
    *,
    share: float,
    reward_wait_seconds: int,
    reason: str,
    practice: bool = False,
    fallback: PolicyVersion | None = None,
    key: str = "",
) -> Trial:
    """`fallback` answers when the challenger cannot. A repeated `key` gives the trial that it started.

    A practice trial gives way to a real one.
    """
    terms = TrialTerms.checked(
        share=share, reward_wait_seconds=reward_wait_seconds, reason=reason, practice=practice
    )
    with transaction.atomic():
        control = _lock_active()
        if earlier := started_with(Trial, user, key):
            return earlier
        running = _running()
        if running and (practice or not running.practice):
            raise WrongState(
                f"Trial {running.pk}, of {running.challenger}, is running. One trial runs at a time, so stop "
                "it first."
            )
        fallback = fallback or default_fallback()
        if problems := _problems(challenger, control, fallback):
            raise InvalidInput(problems)
        if running:
            _end(running, Trial.Status.STOPPED, user, f"{user} started a trial on real users.")
        trial = Trial(
            challenger=challenger,
            control=control,
            fallback=fallback,
            salt=secrets.token_hex(16),
            started_by=user.get_username(),
            **terms.model_dump(),
        )

        def store() -> None:
            trial.save()
            tally_of(trial).save()
            whom = f"{as_percent(share)} of {'simulated ' * practice}users"
            audit.record(user, trial, audit.Action.STARTED, f"On {whom}. {terms.reason}")

        return start_once(trial, user, key, store)


@transaction.atomic
def raise_share(trial: Trial, share: float, user: User) -> None:
    """Asking for the share that is in force is no error."""
    NewShare.checked(share=share)
    _lock_active()
    trial.refresh_from_db()
    if trial.status != Trial.Status.RUNNING:
        raise WrongState("This trial has ended, so its share cannot change.")
    if share == trial.share:
        return
    if share < trial.share:
        problem = f"Must be above {as_percent(trial.share)}: nobody is moved back while a trial runs."
        raise InvalidInput({"share": problem})
    tally = _locked_tally(trial)
    sums = tally.sums
    _leave_out_those_who_move(trial, sums, share)
    sums.cohorts.append(Cohort(share, timezone.now()))
    tally.stored_sums, tally.revision = sums.model_dump(mode="json"), tally.revision + 1
    tally.save()
    message = f"Share raised from {as_percent(trial.share)} to {as_percent(share)}."
    trial.share = share
    trial.save(update_fields=["share"])
    audit.record(user, trial, audit.Action.CHANGED, message)


@transaction.atomic
def stop_trial(trial: Trial, user: User | None, because: str = "") -> bool:
    """Return everyone to the active policy. False if the trial had ended. `user` is None for the chore."""
    _lock_active()
    trial.refresh_from_db()
    if trial.status != Trial.Status.RUNNING:
        return False
    _end(trial, Trial.Status.STOPPED, user, because)
    return True


def end_running_trial(new_active: PolicyVersion, user: User | None, because: str) -> Trial | None:
    """For a change of the active policy, inside its transaction and under its lock."""
    if trial := _running():
        promoted = new_active.pk == trial.challenger_id
        _end(trial, Trial.Status.PROMOTED if promoted else Trial.Status.STOPPED, user, because)
    return trial


def as_percent(share: float) -> str:
    return f"{in_full(round(100 * share, 8))}%"


def why_not_tried(version: PolicyVersion) -> str | None:
    if version.spec.is_reference:
        return f"{version.name} needs the truth about simulated users, so it cannot be served."
    if version.spec.is_model:
        return f"{version.name} is a language model, which the console does not serve."
    if version.archived:
        return f"{version.name} is archived. Unarchive it first."
    return version.spec.problem


def _problems(challenger: PolicyVersion, control: PolicyVersion, fallback: PolicyVersion) -> dict[str, str]:
    challenger.refresh_from_db(fields=["archived"])
    problems = {"challenger": why_not_tried(challenger), "fallback": why_not_tried(fallback)}
    if challenger.pk == control.pk:
        problems["challenger"] = f"{challenger.name} is the active policy. Choose another to try beside it."
    elif fallback.pk == challenger.pk and fallback.pk != default_fallback().pk:
        problems["fallback"] = "The challenger cannot be its own fallback."
    if not fallback.spec.is_local:
        problems["fallback"] = f"{fallback.name} is not a local policy, so it could fail as well."
    return {field: problem for field, problem in problems.items() if problem}


def _lock_active() -> PolicyVersion:
    return ActivePolicy.objects.select_for_update().get().version


def _running() -> Trial | None:
    return listed_trials().filter(status=Trial.Status.RUNNING).first()


def _locked_tally(trial: Trial) -> Tally:
    return Tally.objects.select_for_update().filter(pk=trial.pk).first() or tally_of(trial)


def _end(trial: Trial, status: Trial.Status, user: User | None, because: str) -> None:
    tally = _locked_tally(trial)
    tally.result_at_end = result_of(trial, tally).model_dump(mode="json")
    tally.save()
    trial.status, trial.ended_at, trial.ended_because = status, timezone.now(), because
    trial.ended_by = user.get_username() if user else ""
    trial.save(update_fields=["status", "ended_at", "ended_because", "ended_by"])
    audit.record(user, trial, audit.Action.CHANGED, f"{status.label}. {because}".strip())


def _leave_out_those_who_move(trial: Trial, sums: Sums, share: float) -> None:
    """They will have had both policies. They are a random band of lots, so the rest stay comparable."""
    tips = Cast("tips", FloatField())
    reward, unanswered, counted = F("reward") / tips, 1.0 - F("answered") / tips, Q(tips__gt=0)
    movers = Participant.objects.filter(
        trial=trial, in_challenger_arm=False, lot__gte=trial.share, lot__lt=share
    )
    sums.moved += movers.count()
    for row in (
        movers.filter(counted)
        .values("cohort")
        .annotate(
            users=Count("pk"),
            all_tips=Sum("tips"),
            rewards=Sum(reward),
            reward_squares=Sum(reward * reward),
            silences=Sum(unanswered),
            silence_squares=Sum(unanswered * unanswered),
        )
    ):
        group = sums.cohorts[row["cohort"]].control
        group.users -= row["users"]
        group.tips -= row["all_tips"]
        group.reward.total -= row["rewards"]
        group.reward.squares -= row["reward_squares"]
        group.unanswered.total -= row["silences"]
        group.unanswered.squares -= row["silence_squares"]
