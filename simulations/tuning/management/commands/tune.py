from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from oo_admin.commands import ConsoleCommand, WorkFailed, flag_errors, flag_of
from oo_admin.errors import InvalidInput
from oo_admin.files import as_json, check_writable, write_whole
from oo_admin.jobs.terminal import wait_for
from oo_admin.text import printable
from simulations.runs.scenario_argument import scenario_argument
from simulations.tuning.cycle.config import CycleConfig
from simulations.tuning.cycle.records import CycleOutcome
from simulations.tuning.models import Standing, Tuning
from simulations.tuning.progress import progress_of_cycle
from simulations.tuning.requests import Order, ProposerName, freeze
from simulations.tuning.result_file import document
from simulations.tuning.services import start_tuning
from simulations.tuning.wording import advice, edit_in_words, usual_sizes

_NUMBERS = {
    "seed": "the same seed gives the same result",
    "edit_budget": "the most edits to propose",
    "n_samples": "K, the rollouts of each training episode",
    "n_users": "in each of the three sets of users",
    "n_rounds": "tips in an episode",
    "tasks_per_round": "candidates that each tip is picked from",
}


class Command(ConsoleCommand):
    help = "Look for rules that make a policy better. What passes the gate is staged in the console."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--policy", required=True, metavar="NAME", help="the policy to tune")
        parser.add_argument(
            "--scenario", default="default", metavar="NAME|FILE", help="a name, or a JSON or TOML file"
        )
        for name, explanation in _NUMBERS.items():
            default = usual_sizes() if name == "n_users" else CycleConfig.model_fields[name].default
            parser.add_argument(
                flag_of(name), type=int, metavar="N", help=f"{explanation} (default: {default})"
            )
        parser.add_argument(
            "--proposer",
            choices=get_args(ProposerName),
            help="who proposes the edits (default: search; command with --proposer-command)",
        )
        parser.add_argument("--proposer-command", metavar="CMD", help="reads a prompt, prints an answer")
        parser.add_argument("--report-only", action="store_true", help="show what would pass; stage nothing")
        parser.add_argument("--queue", action="store_true", help="hand the cycle to the workers and wait")
        parser.add_argument("--out", type=Path, metavar="FILE", help="write the result here, as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        check_writable(options["out"])
        here = not options["queue"]
        tuning = start_tuning(_order(options), here=here)
        wait_for(tuning.job, "Tuning", here, progress_of_cycle)
        tuning.refresh_from_db()
        outcome = CycleOutcome.model_validate(tuning.stored_outcome)
        if options["out"]:
            write_whole(options["out"], [as_json(document(tuning, outcome))])
        self._summarise(tuning, outcome)
        if tuning.standing == Standing.INVALID:
            raise WorkFailed(f"The cycle is invalid. {advice(outcome)}")

    def _summarise(self, tuning: Tuning, outcome: CycleOutcome) -> None:
        lines = [outcome.sentence]
        for edit in outcome.edits:
            lines += [f"  {edit_in_words(edit)}", f"    {edit.rationale}"]
        for each in outcome.rejected_edits:
            lines += [f"  Rejected: {edit_in_words(each.edit)}", f"    {each.reason}"]
        invitation = "Adopt or reject it" if outcome.accepted else "See it"
        lines.append(f"{invitation} in the console: {tuning.get_absolute_url()}")
        for line in lines:
            # A model wrote some of this, and a terminal would obey control characters.
            self.stdout.write(printable(line.replace("\n", " ")))


def _order(options: dict[str, Any]) -> Order:
    command = options["proposer_command"]
    fields = {name: options[name] for name in (*_NUMBERS, "report_only")} | {
        "scenario": scenario_argument(options["scenario"]),
        "proposer": options["proposer"] or ("search" if command is None else "command"),
    }
    try:
        return freeze(options["policy"], fields, proposer_command=command)
    except InvalidInput as refusal:
        raise flag_errors(refusal) from None
