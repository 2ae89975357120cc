"""Reading what is served: which policies, the running trial, and the traffic."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache
from statistics import median_low

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Avg, Count, Q
from django.utils import timezone

from oo_admin.api.conventions import Refused
from oo_admin.statements import fetch
from policies.algorithms.catalog import PolicySpec
from policies.models import PolicyVersion
from policies.names import name_problem
from policies.serving import one_user
from policies.serving.logged import inputs_of
from policies.serving.models import UNDELIVERED, Decision, Note, Trial, UserState
from policies.serving.split import lot

# In place of a policy's name. No policy can be called this.
ACTIVE = "active"
SIMULATED_PREFIX = "sim-"
VERSION_COLUMNS = "version.id, version.name, CAST(version.definition AS text)"
_LATEST_REQUESTS = 200
TRAFFIC_DAYS = 7
_LATEST_REWARDS = 2000
_FEWEST_USERS, _MOST_USERS = 5, 200


def why_not_served(spec: PolicySpec) -> str | None:
    if not spec.is_local:
        return f"{spec.name} is a remote policy, so it is served only through /serve/active."
    if spec.is_reference:
        return f"{spec.name} needs the truth about simulated users, so it cannot be served."
    return spec.problem


@lru_cache(maxsize=64)
def version_from(pk: int, name: str, definition: str) -> PolicyVersion:
    """From `VERSION_COLUMNS`. Requests share it, so that its definition is validated once."""
    return PolicyVersion.from_db(
        DEFAULT_DB_ALIAS, ["id", "name", "definition"], [pk, name, json.loads(definition)]
    )


def served_version(name: str) -> PolicyVersion:
    named = f"SELECT {VERSION_COLUMNS} FROM policies_policyversion AS version WHERE name = %s"
    if name_problem(name) or not (rows := fetch(named, name)):
        raise Refused(404, f"There is no policy named '{name}'.")
    return servable(version_from(*rows[0]))


def servable(version: PolicyVersion) -> PolicyVersion:
    if reason := why_not_served(version.spec):
        raise Refused(409, reason)
    return version


def weights_of(state: UserState) -> list[tuple[str, float]]:
    """Each term with its weight. Empty for a policy that keeps none here."""
    spec = state.policy.spec
    weights = [] if why_not_served(spec) else one_user.weights(spec, bytes(state.arrays))
    return list(zip(spec.feature_names, weights, strict=False))


def running_trial() -> Trial | None:
    return Trial.objects.filter(status=Trial.Status.RUNNING).first()


def typical_tips() -> int | None:
    """The median number of rewards that recent real users of `/serve/active` have. None with too few."""
    rewarded = Decision.objects.filter(via_active=True, simulated=False, reward__isnull=False)
    users = set(rewarded.order_by("-pk").values_list("user_id", flat=True)[:_LATEST_REWARDS])
    if len(users) < _FEWEST_USERS:
        return None
    sample = sorted(users, key=lambda user_id: lot("", user_id))[:_MOST_USERS]
    counts = rewarded.filter(user_id__in=sample).values("user_id").annotate(n=Count("pk"))
    return median_low(int(row["n"]) for row in counts)


@dataclass(frozen=True)
class Traffic:
    decisions: int
    users: int
    rewards: int
    mean_reward: float | None
    # Rewards that its service or plug-in is not known to have taken.
    undelivered: int
    # Scores that another policy answered in its place.
    fallbacks: int


def recent_traffic(version: PolicyVersion) -> Traffic:
    """Without what was simulated."""
    since = timezone.now() - timedelta(days=TRAFFIC_DAYS)
    totals = version.decisions.filter(created_at__gte=since, simulated=False).aggregate(
        decisions=Count("pk", filter=Q(scored=True)),
        users=Count("user_id", distinct=True),
        rewards=Count("reward"),
        mean_reward=Avg("reward"),
        undelivered=Count("pk", filter=UNDELIVERED),
    )
    fallbacks = Decision.objects.filter(fallback_for=version, created_at__gte=since, simulated=False)
    return Traffic(**totals, fallbacks=fallbacks.count())


@dataclass(frozen=True)
class NoteCount:
    note: Note
    feature: str  # empty where the note names none
    decisions: int


def recent_notes(version: PolicyVersion) -> list[NoteCount]:
    """What was unusual about the features of its real requests, the commonest first."""
    since = timezone.now() - timedelta(days=TRAFFIC_DAYS)
    noted = version.decisions.filter(notes__isnull=False, created_at__gte=since, simulated=False)
    counts: Counter[tuple[str, str]] = Counter()
    for notes, times in noted.values_list("notes").annotate(times=Count("pk")).order_by():
        counts.update(
            {(kind, name): times for kind, names in (notes or {}).items() for name in names or [""]}
        )
    return [NoteCount(Note(kind), name, times) for (kind, name), times in counts.most_common()]


def why_requests_would_fail(spec: PolicySpec) -> str | None:
    """A sentence, if some of the latest real requests lack a declared feature that the policy needs."""
    if not spec.features:
        return None
    latest = Decision.objects.filter(simulated=False, scored=True, via_active=True).order_by("-pk")
    misfits = [inputs_of(each).misfits(spec.features, spec.name) for each in latest[:_LATEST_REQUESTS]]
    names = ", ".join(sorted({f"'{each.name}'" for found in misfits for each in found}))
    if not names:
        return None
    # It holds no count, since a promotion is refused if this changes while its page is open.
    return f"Recent requests did not send {names} as {spec.name} needs. Once it is active, they get a 422."
