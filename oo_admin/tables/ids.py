"""Ids that were kept as numbers, and lost digits."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oo_admin.tables.cells import Mask, matches

SHORTENED = (
    "A spreadsheet has shortened this id, so different ids may have become the same. "
    "Export the ids again from their source, as text."
)
# A spreadsheet keeps 15 digits of a number, and shows one of 12 or more with an exponent.
_EXPONENT = r"^\d(?:[.,]\d+)?[eE]\+0?(?:1[1-9]|[2-9]\d)$"
_LONG, _ZEROED = r"^[1-9]\d{15,}$", r"^\d{15}0+$"
_ZEROS_BEYOND_CHANCE = 8


def shortened(labels: tuple[str, ...]) -> Mask:
    """Which of these distinct ids have an exponent, or only zeros from the 16th digit on."""
    texts = pa.chunked_array([labels], pa.string())
    found, long = matches(texts, _EXPONENT), matches(texts, _LONG)
    numbers = texts.filter(long)
    zeros = np.sum(pc.subtract(pc.binary_length(numbers), pc.binary_length(pc.utf8_rtrim(numbers, "0"))))
    return found | long if zeros >= _ZEROS_BEYOND_CHANCE and matches(numbers, _ZEROED).all() else found
