from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from oo_admin.commands import BadInput, ConsoleCommand
from oo_admin.files import check_writable
from oo_admin.jobs.terminal import require_done
from simulations.runs.models import Run
from simulations.runs.terminal import deliver


class Command(ConsoleCommand):
    help = "Print a stored run's summary and write its result file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run_id", metavar="RUN_ID")
        parser.add_argument("--no-events", action="store_true", help="leave the events out of the file")
        parser.add_argument("--out", type=Path, metavar="FILE", help="write the result here, as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            run = Run.objects.select_related("job").get(pk=options["run_id"].strip())
        except (Run.DoesNotExist, ValidationError):
            raise BadInput(f"RUN_ID: there is no run with the id '{options['run_id']}'.") from None
        check_writable(options["out"])
        require_done(run.job)
        deliver(run, options["out"], with_events=not options["no_events"])
