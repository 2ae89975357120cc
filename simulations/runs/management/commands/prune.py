from argparse import ArgumentParser
from typing import Any

from django.template.defaultfilters import filesizeformat, pluralize

from oo_admin.commands import BadInput, ConsoleCommand
from simulations.runs.models import EventBatch
from simulations.runs.retention import MAX_DAYS, prunable, prune, storage_of


class Command(ConsoleCommand):
    help = "Delete the events of old runs. Results, per-user totals and pinned runs stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--older-than", type=int, required=True, metavar="DAYS", help="days since the run ended"
        )
        parser.add_argument("--dry-run", action="store_true", help="list the runs, and delete nothing")

    def handle(self, *, older_than: int, dry_run: bool, **_: Any) -> None:
        if not 0 <= older_than <= MAX_DAYS:
            raise BadInput(f"--older-than: Must be from 0 to {MAX_DAYS:,} days.")
        if dry_run:
            runs = prunable(older_than)
            for run in runs.defer("frozen_config"):
                self.stdout.write(f"{run.pk}  {run}")
            storage = storage_of(EventBatch.objects.filter(shard__run__in=runs))
        else:
            storage = prune(older_than)
        self.stdout.write(
            f"{'Would prune' if dry_run else 'Pruned'} the events of {storage.runs:,} "
            f"run{pluralize(storage.runs)}: {filesizeformat(storage.size)}."
        )
