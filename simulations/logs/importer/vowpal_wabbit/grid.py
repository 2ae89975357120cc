"""Telling Vowpal Wabbit's formats from other text, and gathering their decisions into columns."""

from collections.abc import Collection
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from oo_admin.tables.cells import Column, as_json, blank
from oo_admin.tables.grid import Grid
from oo_admin.tables.options import check_size, refusal
from oo_admin.tables.python_values import gather
from oo_admin.tables.table import Origin
from simulations.logs.importer.vowpal_wabbit import dsjson, text
from simulations.logs.importer.vowpal_wabbit.lines import LeftOut

_TOP_BYTES = 2**20


def read_vowpal_wabbit(data: bytes, rows: int | None, wanted: Collection[str] | None = None) -> Grid | None:
    """None for text in any other format. `wanted` names the fields of dsjson to keep beside the label."""
    top = data[: data.rfind(b"\n", 0, _TOP_BYTES) + 1] if len(data) > _TOP_BYTES else data
    left_out = LeftOut()
    if dsjson.is_dsjson(top):
        kind, roles, decisions = "dsjson", dsjson.ROLES, dsjson.dsjson_decisions(data, left_out, wanted)
    elif text.is_text(top):
        kind, roles, decisions = "text", text.ROLES, text.text_decisions(data, left_out)
    else:
        return None
    gathered, row_numbers = gather(islice(decisions, rows))
    if not gathered:
        raise refusal(
            " ".join(["This Vowpal Wabbit log has no decision with a cost.", *left_out.sentences()])
        )
    columns = {column.name: column for column in gathered}
    listed = columns.pop(roles["candidates"], None)
    if listed and not blank(listed.cells).all():
        columns[listed.name] = _filled(listed, columns[roles["action"]]) if kind == "text" else listed
    origin = Origin(
        unit="Line",
        writes_points=True,
        notes=(f"The file was read as a Vowpal Wabbit log, in its {kind} format.",),
        warnings=left_out.sentences(),
        roles={role: header for role, header in roles.items() if header in columns},
    )
    return Grid(list(columns.values()), row_numbers, origin)


def _filled(candidates: Column, actions: Column) -> Column:
    """A line that lists no actions allows all of them."""
    unlisted = blank(candidates.cells)
    if not unlisted.any():
        return candidates
    every = as_json(pc.unique(actions.cells).to_pylist())
    check_size(len(every) * int(unlisted.sum()))
    return Column(candidates.name, pc.if_else(pa.array(unlisted), every, candidates.cells))
