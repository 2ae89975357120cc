"""Removing one user from the logs that were taken from the serving log."""

from collections.abc import Mapping
from dataclasses import replace
from uuid import UUID

import numpy as np
from django.db import transaction

from oo_admin.jobs.models import ACTIVE, Job
from oo_admin.jobs.transitions import start_over
from policies.algorithms.arrays import Ints
from simulations.logs.features import without_unused_levels
from simulations.logs.importer.log import Categories, Column, Log
from simulations.logs.importer.stored import from_pieces, to_pieces
from simulations.logs.models import LogPiece, Source, StoredLog
from simulations.logs.records import Contents
from simulations.logs.work import contents_of

NOTE = (
    "Erased users' decisions were removed after this log was taken. "
    "The counts in its notes, and results from before the erasure, include them."
)
_NOBODY_LEFT = "Every user in this log has been erased."


def erase_from_logs(user_id: str) -> None:
    """Call it outside a transaction, once the user has gone from the serving log."""
    taken = StoredLog.objects.filter(source=Source.SERVING)
    # An import may hold the user in memory. It has either saved by the end of this loop, or never will.
    for pk in list(taken.filter(job__status__in=ACTIVE).values_list("pk", flat=True)):
        with transaction.atomic():
            if job := Job.objects.select_for_update().filter(pk=pk).first():
                start_over(job)
    for pk in list(taken.values_list("pk", flat=True)):
        while not _rewrite(pk, user_id):
            pass


def _rewrite(pk: UUID, user_id: str) -> bool:
    """False if another erasure changed the log meanwhile."""
    stored = LogPiece.objects.filter(log=pk)
    old = dict(stored.order_by("index").values_list("pk", "data"))
    log = from_pieces(old.values()) if old else None
    if log is None or log.user is None or user_id not in log.user.labels:
        return True
    rest = _without(log, log.user.codes != log.user.labels.index(user_id))
    contents = contents_of(rest) if len(rest) else _emptied(contents_of(log))
    pieces = [LogPiece(log_id=pk, index=index, data=data) for index, data in enumerate(to_pieces(rest))]
    with transaction.atomic():
        Job.objects.select_for_update().filter(pk=pk).first()
        if not stored.filter(pk__in=old).delete()[0]:
            return False
        LogPiece.objects.bulk_create(pieces, batch_size=4)
        StoredLog.objects.filter(pk=pk).update(
            stored_contents=contents.model_dump(mode="json"),
            n_decisions=contents.n_decisions,
            n_users=contents.n_users,
        )
    return True


def _without(log: Log, kept: np.ndarray) -> Log:
    """The labels that only the other rows had go too: the user's id, their tips' ids, and levels."""
    rest = log.take(kept)
    assert rest.user and rest.action and rest.candidates, "Every serving log has them."  # noqa: PT018
    action, new_codes = _used(rest.action)
    listed = _forgetting(rest.candidates.features)
    return replace(
        rest,
        user=_used(rest.user)[0],
        action=action,
        candidates=replace(rest.candidates, action=new_codes[rest.candidates.action], features=listed),
        action_features=_forgetting(rest.action_features),
        context=_forgetting(rest.context),
        logger=_used(rest.logger)[0] if rest.logger else None,
        notes=tuple(dict.fromkeys([*rest.notes, NOTE])),
    )


def _forgetting(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {name: without_unused_levels(column) for name, column in columns.items()}


def _used(categories: Categories) -> tuple[Categories, Ints]:
    """With the new code for each old one. That is -1 for a label that went, and in the last place for -1."""
    used = np.unique(categories.codes)
    new_codes = np.full(len(categories.labels) + 1, -1, np.int32)
    new_codes[used] = np.arange(len(used))
    labels = tuple(categories.labels[code] for code in used)
    return Categories(new_codes[categories.codes], labels), new_codes


def _emptied(contents: Contents) -> Contents:
    return contents.model_copy(
        update=dict.fromkeys(["n_decisions", "n_users", "n_actions", "mean_reward"], 0)
        | dict.fromkeys(["period", "propensities", "mean_candidates"])
        | dict.fromkeys(["why_not_evaluable", "why_no_policy", "why_not_fittable"], _NOBODY_LEFT)
        | {"notes": (NOTE,), "features": (), "memory": ()}
    )
