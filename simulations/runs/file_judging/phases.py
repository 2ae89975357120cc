"""`simulate --phase`: the files that pass between a run and whoever judges it."""

import json
import shlex
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from uuid import UUID

from oo_admin.commands import BadInput, WorkFailed
from oo_admin.errors import InvalidInput
from oo_admin.files import check_writable, write_whole
from oo_admin.jobs.models import Status
from oo_admin.jobs.services import retry_job
from oo_admin.text import decode
from simulations.runs.file_judging.selectors import open_wave
from simulations.runs.file_judging.services import Applied, apply_responses
from simulations.runs.judges.by_file.responses import MAX_BYTES, ResponsesRefused
from simulations.runs.models import Run

_PLAN_FORMAT = 1
_PLAN_ENDING = "-plan.json"


@dataclass(frozen=True)
class PhaseFiles:
    out: Path
    plan: Path
    requests: Path
    responses: Path

    @classmethod
    def named(cls, out: Path | None, plan: Path | None) -> Self:
        """The others lie beside the plan, and are named for it."""
        if plan and plan.name.endswith(_PLAN_ENDING):
            stem = str(plan).removesuffix(_PLAN_ENDING)
        elif out:
            stem = str(out).removesuffix(".json")
        else:
            raise BadInput("--out: Judging by file names its files for it: give --out X.json.")
        files = cls(
            out or Path(f"{stem}.json"),
            plan or Path(stem + _PLAN_ENDING),
            Path(f"{stem}-requests.json"),
            Path(f"{stem}-responses.json"),
        )
        if files.out.resolve() in {path.resolve() for path in (files.plan, files.requests, files.responses)}:
            raise BadInput(f"--out: The result would overwrite {files.out}.")
        return files


def add_phase_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--phase", choices=["score", "reward"], help="write requests, or apply their responses"
    )
    parser.add_argument("--plan", type=Path, metavar="FILE", help="the plan that --phase score wrote")
    parser.add_argument("--allow-missing", action="store_true", help="record missing responses as failures")


def files_for(options: dict[str, Any]) -> PhaseFiles | None:
    """None for another judge. Refuses flags that do not go together, and files that could not be written."""
    if options["plan"] and options["phase"] != "reward":
        raise BadInput("--plan: It goes with --phase reward.")
    if options["judge"] != "file":
        for flag in ("phase", "allow-missing"):
            if options[flag.replace("-", "_")]:
                raise BadInput(f"--{flag}: It goes with --judge file, not --judge {options['judge']}.")
        return None
    if options["phase"] == "reward" and not (options["plan"] or options["out"]):
        raise BadInput("--plan: Give the plan that --phase score wrote, such as X-plan.json.")
    files = PhaseFiles.named(options["out"], options["plan"])
    check_writable(files.out)
    for path in (files.plan, files.requests):
        check_writable(path, "--plan" if options["plan"] else "--out")
    return files


def take_responses(files: PhaseFiles, allow_missing: bool, here: bool) -> tuple[Run, Applied]:
    run = _run_of(files.plan)
    data = _read(files.responses, "the responses")
    try:
        applied = apply_responses(run, data, None, allow_missing=allow_missing, here=here)
    except ResponsesRefused as refusal:
        raise BadInput(f"Nothing in {files.responses} was applied.\n{refusal}") from None
    if applied.is_repeat and run.job.status == Status.FAILED:
        # A service was down when it should have got these rewards.
        retry_job(run.job, None)
    return run, applied


def hand_out(run: Run, files: PhaseFiles) -> str:
    """Write the plan and the requests of a waiting run. Returns what to do next."""
    wave = open_wave(run)
    if wave is None:
        raise WorkFailed(f"Run {run.pk} went on meanwhile: someone else applied responses to it.")
    plan = {
        "format": _PLAN_FORMAT,
        "run_id": str(run.pk),
        "wave": wave.number,
        "n_waves": wave.n_waves,
        "rounds": list(wave.rounds),
        "n_requests": len(wave.requests),
    }
    write_whole(files.plan, [json.dumps(plan), "\n"])
    write_whole(files.requests, [wave.requests_json()])
    command = ["oo-admin", "simulate", "--phase", "reward", "--plan", files.plan, "--out", files.out]
    lines = [
        f"Run {run.pk} is waiting for {wave}.",
        f"Requests: {len(wave.requests):,}, in {files.requests}",
        f'Write {files.responses}: an object from id to "snooze", or {{"action": "done", "dwell_ms": 45000}}',
        f"Then: {shlex.join(map(str, command))}",
    ]
    if wave.n_waves == 1:
        lines.append("With one wave, no policy will learn. To let them, start again with --wave-rounds N.")
    return "\n".join(lines)


def _run_of(plan: Path) -> Run:
    try:
        run_id = UUID(json.loads(decode(_read(plan, "the plan")))["run_id"])
    except (InvalidInput, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise BadInput(f"--plan: {plan} is not a plan that --phase score wrote.") from None
    run = Run.objects.select_related("job").filter(pk=run_id).first()
    if run is None:
        raise BadInput(
            f"--plan: The run of {plan}, {run_id}, is not in this database. It was deleted, or was scored "
            "with another OO_HOME or DATABASE_URL."
        )
    return run


def _read(path: Path, what: str) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {what}, {path}: {error.strerror}.") from error
