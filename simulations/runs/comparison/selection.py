"""The runs that an address names."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.template.defaultfilters import truncatechars
from django.urls import reverse
from django.utils.http import urlencode

from simulations.records.result import Result
from simulations.runs.models import Run
from simulations.runs.selectors import result_of

# Each run's letter, and the pattern of its curves: lengths of dash and gap, in pixels.
_MARKS = {"A": (), "B": (8, 4), "C": (2, 3), "D": (10, 3, 2, 3), "E": (18, 6), "F": (8, 3, 2, 3, 2, 3)}
MAX_RUNS = len(_MARKS)


@dataclass(frozen=True)
class ComparedRun:
    letter: str
    dashes: tuple[int, ...]
    run: Run
    result: Result | None
    url_without: str


def compare_url(runs: Sequence[Run]) -> str:
    query = urlencode({"run": [run.pk for run in runs]}, doseq=True)
    return reverse("runs:compare") + (f"?{query}" if query else "")


def select(ids: Sequence[str]) -> tuple[list[ComparedRun], list[str]]:
    """The runs in the order given, and a sentence on each thing that was left out."""
    wanted, problems = [], []
    for text in filter(None, map(str.strip, ids)):
        try:
            wanted.append(UUID(text))
        except ValueError:
            problems.append(f"“{truncatechars(text, 40)}” is not the id of a run.")
    wanted = list(dict.fromkeys(wanted))
    if len(wanted) > MAX_RUNS:
        problems.append(
            f"Up to {MAX_RUNS} runs can be compared, so only the first {MAX_RUNS} were looked up."
        )
        del wanted[MAX_RUNS:]

    found = Run.objects.select_related("job").in_bulk(wanted)
    problems += [f"There is no run {pk}. It may have been deleted." for pk in wanted if pk not in found]
    runs = [found[pk] for pk in wanted if pk in found]
    entries = [
        ComparedRun(
            letter, dashes, run, result_of(run), compare_url([other for other in runs if other != run])
        )
        for run, (letter, dashes) in zip(runs, _MARKS.items(), strict=False)
    ]
    return entries, list(dict.fromkeys(problems))
