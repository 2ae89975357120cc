"""Each decision's candidates, from a column of lists: of ids, or of objects with an id and features."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oo_admin.tables import cells as cell
from oo_admin.tables.cells import BadCells, Categories, reject
from oo_admin.tables.grid import flat_columns
from oo_admin.tables.names import PADDING, match_key, quoted
from oo_admin.text import storable
from policies.algorithms.arrays import Bools, Floats, Ints
from simulations.logs.importer.columns import AGE_RULE, PRIORITY_RULE
from simulations.logs.importer.features import MAX_KEPT, is_default, typed_feature
from simulations.logs.importer.log import Candidates, Column, Flags, Tips
from simulations.logs.importer.spellings import spelling_key

ID_NAMES = ("id", "tip_id", "item_id", "action_id", "arm_id", "arm", "task_id")
FEATURE_NAMES = {
    "priority": ("priority", "task_priority"),
    "overdue": ("is_overdue", "overdue"),
    "age": ("task_age_days", "age_days", "task_age"),
}

_DECISIONS_AT_ONCE = 100_000

Fields = dict[str, pa.ChunkedArray]


def read_candidates(lists: pa.ChunkedArray, action: Categories) -> tuple[Candidates, list[str]]:
    """With notes on what was left out. Raises `BadCells`, which marks decisions."""
    counts = np.array(pc.list_value_length(lists).fill_null(0), np.int64)
    reject(counts == 0, "Every decision needs its list of candidates.")
    offsets = np.concatenate([[0], np.cumsum(counts)])
    codes, tips = _items(lists, offsets, action)
    matches = np.flatnonzero(codes == np.repeat(action.codes, counts))
    times_listed = np.diff(np.searchsorted(matches, offsets))
    if (absent := times_listed == 0).any():
        chosen = action.labels[action.codes[absent.argmax()]]
        hint = _other_spelling(chosen, lists[int(absent.argmax()) :][:1])
        raise BadCells(absent, f"The chosen action, {quoted(chosen)}, is not among these candidates.{hint}")
    reject(times_listed > 1, "The chosen action is among these candidates more than once.")
    features, notes = _own_features(lists)
    if tips is None:
        features |= _some_defaults(lists)
    return Candidates(offsets, (matches - offsets[:-1]).astype(np.int32), codes, tips, features), notes


def _own_features(lists: pa.ChunkedArray) -> tuple[dict[str, Column], list[str]]:
    """The scalars under `features`, or beside the id where there is no such object."""
    kind = lists.type.value_type
    if not pa.types.is_struct(kind):
        return {}, []
    nested = any(each.name == "features" and pa.types.is_struct(each.type) for each in kind)
    taken = {match_key(name) for names in FEATURE_NAMES.values() for name in names}
    taken |= set() if nested else set(map(match_key, ID_NAMES))
    names = sorted(
        each.name
        for each in (kind.field("features").type if nested else kind)
        if not (pa.types.is_nested(each.type) or is_default(each.name) or match_key(each.name) in taken)
    )
    if not names:
        return {}, []
    items = pc.list_flatten(lists)
    items = pc.struct_field(items, "features") if nested else items
    fields = dict(zip((each.name for each in items.type), items.flatten(), strict=True))
    columns = {storable(name): typed_feature(fields[name]) for name in names[:MAX_KEPT]}
    note = f"The candidates have {len(names):,} features. The first {MAX_KEPT} by name were kept."
    return {name: each for name, each in columns.items() if each is not None}, [note] * (
        len(names) > MAX_KEPT
    )


def _some_defaults(lists: pa.ChunkedArray) -> dict[str, Column]:
    """One or two of priority, overdue and age. A field that breaks their rules means something else."""
    fields, found = _fields(pc.list_flatten(lists)), dict[str, Column]()
    for name, names in FEATURE_NAMES.items():
        if (cells := _field(fields, names)) is not None:
            with suppress(BadCells):
                if name == "overdue":
                    found[name] = Flags(_flags(cells).astype(np.int8))
                else:
                    found[name] = _ages(cells) if name == "age" else _priorities(cells).astype(float)
    return found


def _other_spelling(chosen: str, one_list: pa.ChunkedArray) -> str:
    ids = cell.as_text(_field(_fields(pc.list_flatten(one_list)), ID_NAMES)).to_pylist()
    alike = [each for each in ids if spelling_key(each) == spelling_key(chosen)]
    return (
        f" They have {quoted(alike[0])}: if that is the same action, give it one spelling." if alike else ""
    )


def _items(lists: pa.ChunkedArray, offsets: Ints, action: Categories) -> tuple[Ints, Tips | None]:
    """A part at a time, because reading makes several copies of what it reads."""
    total, tips = offsets[-1], None
    codes = np.empty(total, np.int32)
    for start in range(0, len(lists), _DECISIONS_AT_ONCE):
        bounds = offsets[start : start + _DECISIONS_AT_ONCE + 1]
        part = slice(bounds[0], bounds[-1])
        fields = _fields(pc.list_flatten(lists[start : start + _DECISIONS_AT_ONCE]))
        try:
            codes[part] = _codes(fields, action, part.stop - part.start)
            if own := _tips(fields):
                tips = tips or Tips(np.empty(total, np.uint8), np.empty(total, bool), np.empty(total))
                tips.priority[part], tips.overdue[part] = own.priority, own.overdue
                tips.age_days[part] = own.age_days
        except BadCells as error:
            bad = np.zeros(len(lists), bool)
            bad[np.searchsorted(offsets, part.start + np.flatnonzero(error.bad), "right") - 1] = True
            raise BadCells(bad, str(error)) from None
        pa.default_memory_pool().release_unused()
    return codes, tips


def _fields(items: pa.ChunkedArray) -> Fields:
    """By their last name, so that `features.priority` is the priority. The least nested one counts."""
    if not pa.types.is_struct(items.type):
        return {"id": items}
    columns = sorted(flat_columns(pa.table({"item": items})), key=lambda column: -column.name.count("."))
    return {match_key(column.name.rpartition(".")[2]): column.cells for column in columns}


def _field(fields: Fields, names: Sequence[str]) -> pa.ChunkedArray | None:
    return next((fields[key] for key in map(match_key, names) if key in fields), None)


def _codes(fields: Fields, action: Categories, n_candidates: int) -> Ints:
    rule = 'A candidate is an id, or an object with an "id".'
    ids = _field(fields, ID_NAMES)
    if ids is None or pa.types.is_nested(ids.type) or pa.types.is_binary(ids.type):
        raise BadCells(np.ones(n_candidates, bool), rule)
    texts = cell.as_text(ids)
    reject(cell.blank(texts), rule)
    return cell.codes_among(pc.utf8_trim(texts, PADDING), action.labels)


def _tips(fields: Fields) -> Tips | None:
    priority, overdue, age = (_field(fields, names) for names in FEATURE_NAMES.values())
    if priority is None or overdue is None or age is None:
        return None
    return Tips(_priorities(priority), _flags(overdue), _ages(age))


def _priorities(cells: pa.ChunkedArray) -> Ints:
    numbers = _numbers(cells)
    reject(~np.isin(numbers, range(1, 5)), f"Every candidate needs a priority. {PRIORITY_RULE}")
    return numbers.astype(np.uint8)


def _flags(cells: pa.ChunkedArray) -> Bools:
    if pa.types.is_string(cells.type):
        true, false = cell.truth(cells)
    else:
        numbers = _numbers(cells)
        true, false = numbers == 1, numbers == 0
    reject(~(true | false), "Every candidate needs an is_overdue that is true or false.")
    return true


def _ages(cells: pa.ChunkedArray) -> Floats:
    numbers = _numbers(cells)
    reject(~(np.isfinite(numbers) & (numbers >= 0)), f"Every candidate needs an age. {AGE_RULE}")
    return numbers


def _numbers(cells: pa.ChunkedArray) -> Floats:
    """NaN for whatever is not a number."""
    if pa.types.is_string(cells.type):
        cells = cell.without(cells, ~cell.matches(cells, r"^\d+(\.\d+)?$"))
    try:
        return np.asarray(cells.cast(pa.float64(), safe=False), np.float64)
    except pa.ArrowException:
        return np.full(len(cells), np.nan)
