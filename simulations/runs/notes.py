"""What people write about a run: notes and tags."""

import hashlib
import re

from django.contrib.auth.models import User
from django.db import transaction

from oo_admin import audit
from oo_admin.errors import InvalidInput
from simulations.runs.models import Run

MAX_NOTES = 10_000
MAX_TAGS = 12

_TAG = re.compile(r"[\w.:/-]{1,40}")


def parse_tags(text: str) -> str:
    """As `Run.tags` stores them. Raises `InvalidInput`."""
    tags = sorted(set(text.lower().replace(",", " ").split()))
    if len(tags) > MAX_TAGS:
        raise InvalidInput({"tags": f"A run takes up to {MAX_TAGS} tags, not {len(tags):,}."})
    for tag in tags:
        if not _TAG.fullmatch(tag):
            rule = "up to 40 letters, digits, dashes, underscores, dots, colons or slashes"
            raise InvalidInput({"tags": f"“{tag[:50]}” cannot be a tag. Use {rule}."})
    return " ".join(tags)


def tags_in_use() -> list[str]:
    return sorted(
        {tag for tags in Run.objects.values_list("tags", flat=True).distinct() for tag in tags.split()}
    )


def notes_version(run: Run) -> str:
    return hashlib.sha256(f"{run.tags}\n{run.notes}".encode()).hexdigest()


@transaction.atomic
def annotate_run(run: Run, user: User | None, *, notes: str, tags: str, seen: str) -> None:
    """`seen` is the `notes_version` that the writer started from. Raises `InvalidInput`."""
    notes, tags = notes.replace("\r\n", "\n"), parse_tags(tags)
    run.refresh_from_db(fields=["notes", "tags"], from_queryset=Run.objects.select_for_update())
    changes = ["Edited the notes."] if notes != run.notes else []
    if tags != run.tags:
        changes.append(f"Tags: {', '.join(tags.split()) or 'none'}.")
    if not changes:
        return
    if seen != notes_version(run):
        raise InvalidInput(
            {"": "Someone else changed these meanwhile. Saving again replaces only what you edited."}
        )
    run.notes, run.tags = notes, tags
    run.save(update_fields=["notes", "tags"])
    audit.record(user, run, audit.Action.CHANGED, " ".join(changes))
