from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oo_admin.commands import BadInput, ConsoleCommand, flag_errors, flag_of
from oo_admin.errors import InvalidInput
from oo_admin.files import as_json, check_writable, write_whole
from oo_admin.pages.spreadsheets import csv_chunks
from oo_admin.tables.options import ReadOptions, add_read_options
from oo_admin.text import printable
from simulations.experiments.core.settings import GraduationRule, Settings
from simulations.experiments.model.calibration import Calibration
from simulations.experiments.sources.analysis_output import EFFECTS_COLUMNS, document, terminal_lines
from simulations.experiments.sources.mapping import REPEATS, ResultsMapping

if TYPE_CHECKING:
    from simulations.experiments.core.step import FittedRound

_COLUMNS = {
    "visitor": "the visitor's id (default: visitor_id or the like; without one, each row is a visitor)",
    "treatment": "what each visitor got (default: treatment)",
    "outcome": "a number, or true and false (default: outcome)",
}
_DIRECTIONS = {
    "higher": "more of the outcome is better, though it is named like a cost",
    "lower": "less of the outcome is better, as with churn or a cost",
}
_SETTINGS = {
    "seed": "the same seed gives the same result",
    "metric": "what the outcome measures; a calibration must be for it",
    "max_segment_depth": "the most splits that lead to a segment",
    "min_segment_share": "the smallest share of visitors in a segment",
}
_GRADUATION = {
    "max_expected_loss": "a candidate's expected loss is under this",
    "min_p_positive": "its chance of a lift above zero is over this",
    "min_lift": "the lift that is worth having, in the outcome's units",
    "min_p_above": "its chance of a lift above --min-lift is over this",
    "sustained_rounds": "for this many rounds running",
}
_OUTPUTS = {
    "out": "write the result here, as JSON",
    "effects": "write each visitor's lifts here, as CSV",
    "next_plan": "write the next round's plan here, as JSON",
}


class Command(ConsoleCommand):
    help = "Work with an adaptive experiment's files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        analyze = actions.add_parser("analyze", help="find segments and graduation candidates in results")
        analyze.add_argument("rounds", nargs="+", type=Path, metavar="ROUND", help="a file a round, in order")
        analyze.add_argument("--control", required=True, metavar="NAME", help="the control treatment")
        for name, explanation in _COLUMNS.items():
            analyze.add_argument(flag_of(name), metavar="COL", help=explanation)
        analyze.add_argument(
            "--covariates",
            nargs="*",
            metavar="COL",
            help="known before assignment (default: all other columns)",
        )
        analyze.add_argument(
            "--split", metavar="equal|NAME=SHARE,...", help="stands in for the cell and propensity columns"
        )
        analyze.add_argument("--repeats", choices=REPEATS, help="makes one row of a visitor's several")
        direction = analyze.add_mutually_exclusive_group()
        for better, explanation in _DIRECTIONS.items():
            direction.add_argument(
                f"--{better}-is-better", dest="better", action="store_const", const=better, help=explanation
            )
        analyze.add_argument("--empty-as-zero", action="store_true", help="an empty outcome counts as 0")
        for name, explanation in _OUTPUTS.items():
            analyze.add_argument(flag_of(name), type=Path, metavar="FILE", help=explanation)
        analyze.add_argument("--calibration", type=Path, metavar="FILE", help="corrects the intervals")
        analyze.add_argument(
            "--outcome-cap", type=float, metavar="X", help="outcomes beyond X or -X count as that"
        )
        for model, fields in ((Settings, _SETTINGS), (GraduationRule, _GRADUATION)):
            for name, explanation in fields.items():
                default = model.model_fields[name].default
                analyze.add_argument(
                    flag_of(name),
                    type=type(default),
                    default=default,
                    help=f"{explanation} (default: {default})",
                )
        add_read_options(analyze)

    def handle(self, *args: Any, **options: Any) -> None:
        from simulations.experiments.sources import analysis

        _check_outputs(options)
        settings, mapping = _settings(options), _mapping(options)
        try:
            sources = [(str(path), path) for path in options["rounds"]]
            files = analysis.read_rounds(
                sources, options["control"], settings, ReadOptions.from_flags(options), mapping
            )
            for warning in files.warnings:
                self._tell(f"Warning: {warning}")
            last = analysis.analyse(
                files, lambda count: self._tell(f"Fitting round {count} of {len(sources)}")
            )
        except InvalidInput as refusal:
            raise BadInput(printable(str(refusal))) from None
        _write(options, last, files.warnings)
        self.stdout.write("\n".join(map(printable, terminal_lines(last.state.history[-1]))))

    def _tell(self, line: str) -> None:
        self.stderr.write(printable(line), style_func=str)


def _check_outputs(options: dict[str, Any]) -> None:
    taken = {path.resolve() for path in (*options["rounds"], options["calibration"]) if path}
    for name in _OUTPUTS:
        if path := options[name]:
            check_writable(path, flag_of(name))
            if path.resolve() in taken:
                raise BadInput(
                    f"{flag_of(name)}: {path} is already an input or an output; give another name."
                )
            taken.add(path.resolve())


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    """All but the treatments, which the files name."""
    try:
        fields = {name: options[name] for name in (*_SETTINGS, "outcome_cap")}
        Settings.checked(treatments=("control", "other"), **fields)
        rule = GraduationRule.checked(**{name: options[name] for name in _GRADUATION})
    except InvalidInput as refusal:
        raise flag_errors(refusal) from None
    return {**fields, "graduation_rule": rule, "calibration": _calibration(options["calibration"])}


def _mapping(options: dict[str, Any]) -> ResultsMapping:
    stated = {name: options[name] for name in ResultsMapping.model_fields if options[name] is not None}
    try:
        return ResultsMapping.checked(**stated)
    except InvalidInput as refusal:
        raise BadInput(refusal.reasons) if "" in refusal.problems else flag_errors(refusal) from None


def _calibration(path: Path | None) -> Calibration | None:
    from simulations.experiments.sources.analysis import read_calibration

    try:
        return read_calibration(path) if path else None
    except InvalidInput as refusal:
        raise BadInput(f"--calibration: {refusal}") from None


def _write(options: dict[str, Any], last: "FittedRound", warnings: Sequence[str]) -> None:
    if options["effects"]:
        chunks = csv_chunks(EFFECTS_COLUMNS, last.effects.rows())
        # Scripts read this file, and most would take a byte order mark for part of the first header.
        write_whole(options["effects"], (chunk.decode("utf-8-sig") for chunk in chunks))
    if options["next_plan"]:
        write_whole(options["next_plan"], [last.state.plan.model_dump_json(indent=2), "\n"])
    if options["out"]:
        write_whole(
            options["out"], [as_json(document(last.state.history[-1]) | {"warnings": list(warnings)})]
        )
