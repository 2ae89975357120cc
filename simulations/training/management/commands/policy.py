from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from uuid import UUID

from oo_admin.commands import BadInput, ConsoleCommand, WorkFailed, flag_errors
from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.figures import percent
from oo_admin.files import as_json, check_writable, write_whole
from oo_admin.jobs.terminal import wait_for
from oo_admin.text import printable, storable
from policies.algorithms.trained import Trained
from simulations.logs.models import StoredLog
from simulations.training import wording
from simulations.training.models import Training
from simulations.training.requests import TrainingRequest
from simulations.training.result_file import document
from simulations.training.services import start_training


class Command(ConsoleCommand):
    help = "Train a policy on other users' rewards, and register it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        train = parser.add_subparsers(dest="action", required=True).add_parser("train", help=self.help)
        train.add_argument("name", metavar="NAME", help="the name to register it under")
        source = train.add_mutually_exclusive_group(required=True)
        source.add_argument(
            "--run", metavar="RUN_ID", help="a finished run, whose baseline's events are read"
        )
        source.add_argument("--log", metavar="NAME", help="an imported log's name or id")
        source.add_argument("--served", action="store_true", help="the real decisions that were served here")
        train.add_argument("--days", type=int, metavar="N", help="only the latest served decisions")
        train.add_argument("--terms", nargs="+", metavar="TERM", help="what it reads (default: all that fit)")
        train.add_argument("--parent", metavar="NAME", help="a trained policy of which this is a new version")
        for name, field in Trained.model_fields.items():
            train.add_argument(f"--{name}", type=float, metavar="X", help=f"(default: {field.default})")
        train.add_argument("--out", type=Path, metavar="FILE", help="write the result here, as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        check_writable(options["out"])
        training = _started(options)
        try:
            wait_for(training.job, "Training", here=True)
        except WorkFailed:
            training.refresh_from_db()
            if training.is_refused:
                raise BadInput(printable(training.refusal)) from None
            raise
        training = Training.objects.get(pk=training.pk)
        if options["out"]:
            write_whole(options["out"], [as_json(document(training))])
        report = training.report
        assert report
        for line in (
            wording.headline(report),
            *(f"  {percent(kind.share)}: {kind.description}" for kind in report.prior.kinds),
            wording.prediction(report.held_out),
            *(f"Caveat: {caveat}" for caveat in report.caveats),
            f"Registered {training.name}. See it in the console: {training.get_absolute_url()}",
        ):
            self.stdout.write(printable(line))


def _started(options: dict[str, Any]) -> Training:
    fields = {name: options[name] for name in ("name", "run", "served", "days", "terms", "parent")}
    fields["parameters"] = {name: options[name] for name in Trained.model_fields if options[name] is not None}
    try:
        fields["log"] = None if options["log"] is None else _log_id(options["log"])
        request = TrainingRequest.checked(**{name: each for name, each in fields.items() if each is not None})
        return start_training(request, here=True)
    except InvalidInput as refusal:
        problems = {field.removeprefix("parameters."): text for field, text in refusal.problems.items()}
        if plain := problems.get("") or problems.get("name"):
            raise BadInput(plain) from None
        raise flag_errors(InvalidInput(problems)) from None


def _log_id(text: str) -> UUID:
    logs = list(StoredLog.objects.filter(stored_contents__isnull=False).values_list("pk", "name"))
    matching = [pk for pk, name in logs if text in (name, str(pk))]
    if len(matching) > 1:
        problem = f"{len(matching)} logs are named '{text}'. Give an id: {', '.join(map(str, matching))}."
        raise InvalidInput({"log": problem})
    if not matching:
        hint = did_you_mean(text, [name for _, name in logs])
        raise InvalidInput({"log": f"There is no imported log named '{storable(text)}'.{hint}"})
    return matching[0]
