"""Reading an export of served decisions. It says what each field is, so it needs no mapping."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from itertools import islice
from typing import IO, Annotated, Any, Literal, NotRequired

import pyarrow as pa
from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, ValidationError, with_config
from pydantic_core import from_json
from typing_extensions import TypedDict

from oo_admin.errors import InvalidInput
from oo_admin.tables.content import PARQUET, ZIP, starts_with, text_of, unpacked
from oo_admin.tables.options import refusal
from oo_admin.tables.parquet import read_parquet
from policies.algorithms.memory import MOST_TIMES_SHOWN
from policies.algorithms.rewards import MAX_DWELL_MS
from simulations.logs.importer.columns import LARGEST, SMALLEST_PROPENSITY
from simulations.logs.importer.log import Log
from simulations.logs.importer.served import served_log
from simulations.logs.importer.vowpal_wabbit.lines import numbered_lines

# Every record has this field, with the format's number. In dsjson, the record is under the second.
MARK, FORMAT = "oo_export", 1
IN_DSJSON = "_oo_decision"
_BATCH = 500
# Adding up a policy's chances can overshoot 1 by a rounding error.
_CERTAIN = 1 + 1e-9

_Id = Annotated[str, Field(min_length=1)]


def _is_a_chance(value: float) -> float:
    if value and not SMALLEST_PROPENSITY <= value <= _CERTAIN:
        raise ValueError("Must be the chance that the chosen tip had: above 0 and at most 1, or null")
    return value


@with_config(ConfigDict(allow_inf_nan=False))
class _Candidate(TypedDict):
    id: _Id
    priority: NotRequired[Annotated[int, Field(ge=1, le=4)] | None]
    is_overdue: NotRequired[bool | None]
    task_age_days: NotRequired[Annotated[float, Field(ge=0)] | None]
    features: NotRequired[dict[str, Any]]


@with_config(ConfigDict(allow_inf_nan=False))
class _Decision(TypedDict):
    """What a log is made from. A field may be null, but one that is absent is not taken to be."""

    oo_export: Literal[1]
    decision_id: Annotated[int, Field(ge=0, lt=2**63)]
    created_at: datetime
    user_id: _Id
    policy: _Id
    fallback_for: str | None
    simulated: bool
    scored: bool
    hour: Annotated[int, Field(ge=0, le=23)] | None
    weekday: Annotated[int, Field(ge=0, le=6)] | None
    context: dict[str, Any]
    candidates: Annotated[list[_Candidate], Field(fail_fast=True)]
    tip_id: _Id
    propensity: Annotated[float, AfterValidator(_is_a_chance)] | None
    reward: Annotated[float, Field(ge=-LARGEST, le=LARGEST)] | None
    action: Literal["done", "snooze", "dismiss"] | None
    dwell_ms: Annotated[int, Field(ge=0, le=MAX_DWELL_MS)] | None
    earlier_rewards: Annotated[int, Field(ge=0, lt=2**31)] | None
    # Earlier exports lack these.
    fatigue: NotRequired[Annotated[float, Field(ge=0, le=1)] | None]
    times_shown: NotRequired[Annotated[int, Field(ge=0, le=MOST_TIMES_SHOWN)] | None]


_DECISION = TypeAdapter(_Decision)


def label_of(decision: Mapping[str, Any]) -> dict[str, Any]:
    """For Vowpal Wabbit, which is told to skip a decision whose reward or propensity is unknown."""
    if not (decision["scored"] and decision["propensity"]) or decision["reward"] is None:
        return {"_skipLearn": True}
    index = [each["id"] for each in decision["candidates"]].index(decision["tip_id"])
    return {
        # Negating would turn a reward of 0 into -0.
        "_label_cost": 0 - decision["reward"],
        "_label_probability": decision["propensity"],
        "_label_Action": index + 1,
        "_labelIndex": index,
    }


def is_export(file: IO[bytes]) -> bool:
    """False too for a file that cannot be read, which the table reader then explains."""
    try:
        file = unpacked(file, top_only=True)
        if starts_with(file, PARQUET):
            return any(column.name == MARK for column in read_parquet(file, 1).columns)
        if starts_with(file, ZIP):
            return False
        first = from_json(
            next((line for _, line in numbered_lines(text_of(file, top_only=True)) if line), "")
        )
    except (InvalidInput, ValueError):
        return False
    return isinstance(first, dict) and (MARK in first or IN_DSJSON in first)


def read_export(file: IO[bytes]) -> Log:
    """Raises `InvalidInput`."""
    file = unpacked(file, top_only=False)
    if starts_with(file, PARQUET):
        decisions = _checked("Row", _rows(file), _of_row)
    else:
        lines = numbered_lines(text_of(file, top_only=False))
        decisions = _checked("Line", ((number, line) for number, line in lines if line), _of_line)
    log = served_log(iter(lambda: list(islice(decisions, _BATCH)), []))
    pa.default_memory_pool().release_unused()
    return log


def _rows(file: IO[bytes]) -> Iterator[tuple[int, dict[str, Any]]]:
    table = pa.table({column.name: column.cells for column in read_parquet(file, None).columns})
    for start in range(0, len(table), _BATCH):
        yield from enumerate(table[start : start + _BATCH].to_pylist(), start + 1)


def _checked(
    unit: str, records: Iterator[tuple[int, Any]], read: Callable[[Any], _Decision]
) -> Iterator[_Decision]:
    for number, record in records:
        try:
            decision = read(record)
        except ValidationError as error:
            field, problem = next(iter(InvalidInput.from_pydantic(error).problems.items()))
            raise refusal(f"{unit} {number}{f', field {field}' if field else ''}: {problem}") from None
        except InvalidInput as error:
            raise refusal(f"{unit} {number}: {error}") from None
        yield decision


def _of_row(row: dict[str, Any]) -> _Decision:
    listed = row.get("candidates")
    candidates = listed if isinstance(listed, list) else []
    for holder, name in (row, "context"), *((each, "features") for each in candidates):
        if isinstance(holder, dict) and isinstance(holder.get(name), str):
            holder[name] = _parsed(holder[name], f"The field {name} is not JSON.")
    return _valid(row)


def _of_line(line: str) -> _Decision:
    record = _parsed(line, "It is not one whole JSON object. Is the file cut off or damaged?")
    if not isinstance(record, dict) or IN_DSJSON not in record:
        return _valid(record)
    decision = _valid(record[IN_DSJSON])
    for name, value in ({"_skipLearn": None} | label_of(decision)).items():
        if record.get(name) != value:
            raise refusal(f"Its {name} disagrees with its {IN_DSJSON}. Change both, or neither.")
    return decision


def _parsed(text: str, problem: str) -> Any:
    try:
        return from_json(text)
    except ValueError:
        raise refusal(problem) from None


def _valid(record: object) -> _Decision:
    decision = _DECISION.validate_python(record)
    if [each["id"] for each in decision["candidates"]].count(decision["tip_id"]) != 1:
        raise refusal("The chosen tip must be among the candidates, and only once.")
    return decision
