from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from oo_admin.commands import BadInput, ConsoleCommand, flag_errors
from oo_admin.errors import InvalidInput, did_you_mean
from oo_admin.files import check_writable, write_whole
from oo_admin.tables.names import match_key
from oo_admin.tables.options import ReadOptions, add_read_options
from oo_admin.text import printable
from policies.algorithms.catalog import PolicySpec
from policies.selectors import all_names, version_named
from simulations.logs.evaluation.records import ESTIMATORS, EstimatedReward, OffPolicyResult, Target
from simulations.logs.evaluation.requirements import why_not_a_target
from simulations.logs.importer.mapping import OUTCOME_ROLES, ROLES, TIP_ROLES, ColumnMapping
from simulations.logs.result_file import result_file

# A target policy sees tips among the candidates, so columns of the chosen one have no flags.
_COLUMNS = [role for role in ROLES if role not in TIP_ROLES]
_FLAG_OF_FIELD = {"targets": "target_column", "": "actions"}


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
        from simulations.logs.importer.read import read_log

        if out := options["out"]:
            check_writable(out)
            if out.resolve() == options["file"].resolve():
                raise BadInput(f"--out: {out} is the log itself; give another name.")
        try:
            mapping, target = _request(options)
            log = read_log(options["file"], mapping, ReadOptions.from_flags(options))
            result = evaluate(log, target)
        except InvalidInput as refusal:
            raise BadInput(printable(str(refusal))) from None
        notes = [*log.notes, *result.notes]
        if out:
            write_whole(out, [result_file(result, log.notes)])
        for warning in result.warnings:
            self.stderr.write(printable(f"Warning: {warning}"), style_func=str)
        self.stdout.write(printable("\n".join([*_summary(result), "", *notes])))


def _request(options: dict[str, Any]) -> tuple[ColumnMapping, Target]:
    column, name = options["target_column"], options["target_policy"]
    others = ("context", "action_features", "dwell_unit", "higher_is_better")
    fields = {field: options[field] for field in (*_COLUMNS, *others)}
    if not (fields["action"] and fields["propensity"] and any(map(fields.get, OUTCOME_ROLES))):
        fields |= _left_to_the_format(options)
    if not fields["action"]:
        raise BadInput("--action: Name the column of what was chosen. Only Vowpal Wabbit's logs need none.")
    if column is not None and not column.strip():
        raise BadInput("--target-column: Name a column.")
    policy = None if name is None else _policy(name)
    if policy and policy.features:
        fields |= _with_columns_read(policy, fields, options)
    kind = "policy" if policy else "column" if column else "uniform"
    try:
        return (
            ColumnMapping.checked(**fields, targets=[column] if column else []),
            Target.checked(kind=kind, actions=options["actions"], column=column, policy=policy),
        )
    except InvalidInput as refusal:
        by_flag = {_FLAG_OF_FIELD.get(field, field): text for field, text in refusal.problems.items()}
        raise flag_errors(InvalidInput(by_flag)) from None


def _left_to_the_format(options: dict[str, Any]) -> dict[str, str]:
    from simulations.logs.importer.read import preview_log

    roles = dict(preview_log(options["file"], ReadOptions.from_flags(options)).origin.roles)
    if any(map(options.get, OUTCOME_ROLES)):
        roles.pop("cost", None)
    roles.pop("candidates", None)
    return {role: header for role, header in roles.items() if not options[role]}


def _with_columns_read(policy: PolicySpec, fields: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """The policy names its features, so their columns need no flags."""
    from simulations.logs.importer.features import feature_name
    from simulations.logs.importer.read import preview_log

    preview = preview_log(options["file"], ReadOptions.from_flags(options))
    lists = {field: list(fields[field] or ()) for field in ("context", "action_features")}
    given = [*filter(None, map(fields.get, _COLUMNS)), *lists["context"], *lists["action_features"]]
    taken = {match_key(feature_name(header)) for header in given}
    for name, feature in policy.features.items():
        headers = (
            [f"features.{name}", name] if feature.of_task else [f"context.{name}", f"features.{name}", name]
        )
        if match_key(name) not in taken and (header := preview.find(*headers)):
            lists["action_features" if feature.of_task else "context"].append(header)
    return lists


def _policy(name: str) -> PolicySpec:
    if not (version := version_named(name)):
        raise BadInput(f"--target-policy: There is no policy {name!r}.{did_you_mean(name, all_names())}")
    if why := why_not_a_target(version.spec):
        raise BadInput(f"--target-policy: {why}")
    return version.spec


def _summary(result: OffPolicyResult) -> list[str]:
    figures = result.of_logger | {ESTIMATORS[key][0]: each for key, each in result.estimates.items()}
    return [
        result.sentence,
        result.advice,
        "",
        f"{'Mean reward':<22}{'value':>10}  95% interval",
        *(f"{name:<22}{figure.value:>10.4g}  {_interval(figure)}" for name, figure in figures.items()),
        f"Effective sample size: {result.effective_sample_size:,.1f} of {result.rows:,} rows.",
    ]


def _interval(figure: EstimatedReward) -> str:
    return "{:.4g} to {:.4g}".format(*figure.shown_interval) if figure.shown_interval else "none"
