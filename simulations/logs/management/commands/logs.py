from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oo_admin.commands import BadInput, ConsoleCommand, flag_errors
from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.files import check_writable, write_whole
from oo_admin.tables.options import ReadOptions, add_read_options
from oo_admin.text import printable
from policies.algorithms.catalog import PolicySpec
from policies.selectors import all_names, version_named
from simulations.logs.evaluation.output import summary_lines
from simulations.logs.evaluation.records import Target
from simulations.logs.importer.mapping import ROLES, TIP_ROLES
from simulations.logs.result_file import result_file

if TYPE_CHECKING:
    from simulations.logs.importer.log import Log

# A target policy sees tips among the candidates, so columns of the chosen one have no flags.
_COLUMNS = [role for role in ROLES if role not in TIP_ROLES]


class Command(ConsoleCommand):
    help = "Work with a file of logged decisions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        tasks = parser.add_subparsers(dest="task", required=True)
        evaluate = tasks.add_parser("evaluate", help="estimate what another policy would have earned")
        evaluate.add_argument("file", type=Path, metavar="FILE", help="a table, or a log of Vowpal Wabbit's")
        for role in _COLUMNS:
            evaluate.add_argument(f"--{role}", metavar="COL", help=ROLES[role].help)
        evaluate.add_argument(
            "--dwell-unit", choices=["ms", "s"], help="By default ms, unless the header says seconds."
        )
        evaluate.add_argument(
            "--higher-is-better", action="store_true", help="The reward is one, though named like a cost."
        )
        evaluate.add_argument(
            "--context", nargs="+", action="extend", metavar="COL", help="What was known before the decision."
        )
        evaluate.add_argument(
            "--action-features", nargs="+", action="extend", metavar="COL", help="What describes the action."
        )
        target = evaluate.add_mutually_exclusive_group()
        target.add_argument("--target", choices=["uniform"], help="Every action equally often: the default.")
        target.add_argument(
            "--target-column", metavar="COL", help="The target's chance of the logged action."
        )
        target.add_argument("--target-policy", metavar="NAME", help="A registered local policy.")
        evaluate.add_argument("--actions", type=int, metavar="K", help="How many the uniform policy has.")
        evaluate.add_argument("--out", type=Path, metavar="FILE", help="Write the result here, as JSON.")
        add_read_options(evaluate)

    def handle(self, *args: Any, **options: Any) -> None:
        from simulations.logs.evaluation.evaluate import evaluate

        if out := options["out"]:
            check_writable(out)
            if out.resolve() == options["file"].resolve():
                raise BadInput(f"--out: {out} is the log itself; give another name.")
        try:
            log, target = _request(options)
            result = evaluate(log, target)
        except InvalidInput as refusal:
            raise BadInput(printable(str(refusal))) from None
        notes = [*log.notes, *result.notes]
        if out:
            write_whole(out, [result_file(result, log.notes)])
        for warning in result.warnings:
            self.stderr.write(printable(f"Warning: {warning}"), style_func=str)
        self.stdout.write(printable("\n".join([*summary_lines(result), "", *notes])))


def _request(options: dict[str, Any]) -> tuple["Log", Target]:
    from simulations.logs.evaluation.of_file import BadArgument, log_and_target

    others = ("context", "action_features", "dwell_unit", "higher_is_better")
    fields = {field: options[field] for field in (*_COLUMNS, *others)}
    policy = None if options["target_policy"] is None else _policy(options["target_policy"])
    target = policy, options["target_column"], options["actions"]
    try:
        return log_and_target(options["file"], fields, *target, ReadOptions.from_flags(options))
    except BadArgument as refusal:
        raise flag_errors(refusal) from None


def _policy(name: str) -> PolicySpec:
    if not (version := version_named(name)):
        raise BadInput(f"--target-policy: There is no policy {name!r}.{did_you_mean(name, all_names())}")
    return version.spec
