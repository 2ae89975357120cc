"""The size limit, and what a user can say about a file that leaves it open."""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from oo_admin.errors import InvalidInput

MAX_MEGABYTES = 400
MAX_BYTES = MAX_MEGABYTES * 10**6
MAX_COLUMNS = 2_000
MAX_SHEET_NAME = 255
MAX_OBJECT_NAME = 1_000
# An empty cell takes memory too, though it takes no room in JSON Lines or a workbook.
MAX_SPARSE_CELLS = 33_000_000

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
DECIMAL_MARKS = {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
DATE_ORDERS = {"dmy": "Day first: 31/01/2024", "mdy": "Month first: 01/31/2024"}


@dataclass(frozen=True)
class ReadOptions:
    """None leaves it to the file."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    sheet: str | None = None

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        marks: dict[str, DecimalMark] = {"point": ".", "comma": ","}
        orders: dict[str, DateOrder] = {"day-first": "dmy", "month-first": "mdy"}
        return cls(marks.get(flags["decimal_mark"]), orders.get(flags["date_order"]), flags["sheet"] or None)


FROM_THE_FILE = ReadOptions()


def add_read_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--decimal-mark", choices=["point", "comma"], help="For a file that leaves 1.234 or 1,234 open."
    )
    parser.add_argument(
        "--date-order", choices=["day-first", "month-first"], help="For a file that leaves 01/02/2024 open."
    )
    parser.add_argument(
        "--sheet", metavar="NAME", help="A workbook's sheet. By default, the first with a table."
    )


def refusal(message: str) -> InvalidInput:
    return InvalidInput({"": message})


def check_size(size: int, *, unpacked: bool = True) -> None:
    if size > MAX_BYTES:
        subject = "Unpacked, the file" if unpacked else "The file"
        raise refusal(f"{subject} is over the limit of {MAX_MEGABYTES} MB. Leave out some columns or rows.")


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_SPARSE_CELLS:
        raise refusal(
            f"The file has at least {rows:,} rows and {columns:,} columns, which is over the limit of "
            f"{MAX_SPARSE_CELLS:,} cells, empty ones included. Leave out some columns or rows."
        )


def check_object_name(name: str) -> None:
    """The name of each field's column repeats it."""
    if len(name) > MAX_OBJECT_NAME:
        raise refusal(f"A nested object's name is over the limit of {MAX_OBJECT_NAME:,} characters.")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise refusal(f"The file has more than {MAX_COLUMNS:,} columns. Leave out those that are not needed.")
