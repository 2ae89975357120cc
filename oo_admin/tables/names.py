"""Columns' names: how they are matched, and which row holds them."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

# The header is looked for among this many rows at the top.
TOP_ROWS = 60
PADDING = " \t\r\n\x00\x0b\x0c\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"

_COST = re.compile(
    r".*(?:costs?|loss(?:es)?|regret|penalty|penalties)"
    r"|churn(?:ed)?|bounce[ds]?|unsubscribe[ds]?|cancell?(?:ed|ations?)|abandon(?:ed|ment)"
    r"|refund(?:s|ed)?|complaints?|crash(?:es|ed)?|errors?|failures?|latency"
)
# As in negative_cost, cost_saved, profit_and_loss, not_churned and revenue_after_refunds.
_GAIN = re.compile(r"neg(?:ative|ated)?|minus|sav(?:ed|ings?)|profit|not?|after|free")


def column_key(name: str) -> str:
    """`Visitor ID`, `visitorId` and `visitor-id` all give `visitor_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name).strip(PADDING))
    return re.sub(r"[\s_-]+", "_", words).casefold()


def match_key(name: str) -> str:
    """Two names are the same column if this is the same. `VISITORID` shows no words to split."""
    return column_key(name).replace("_", "")


def words_of(header: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", column_key(header))


def named_like_a_cost(header: str) -> bool:
    """Whether the name suggests that less is better."""
    words = words_of(header)
    return any(map(_COST.fullmatch, words)) and not any(map(_GAIN.fullmatch, words))


def quoted(value: str) -> str:
    """A user's text, short enough for a message."""
    line = " ".join(value.split())
    return f"'{line[:60]}…'" if len(line) > 60 else f"'{line}'"


def header_index(rows: Sequence[Sequence[str]]) -> int | None:
    """The first row that spans the table, which titles, export details and groups' names do not."""
    filled = [[text for cell in row if (text := cell.strip(PADDING))] for row in rows]
    candidates = [index for index, cells in enumerate(filled) if cells and not cells[0].startswith("```")]
    if not candidates:
        return None
    width = max(map(len, filled))
    for index, following in pairwise(candidates):
        cells = filled[index]
        unnamed_first = not rows[index][0].strip(PADDING) and len(cells) == width - 1
        spans = 3 * len(cells) > 2 * width or unnamed_first
        # In a narrow table a title spans it too, but stands apart from a row of words.
        words_follow = not any(re.search(r"\d", cell) for cell in filled[following])
        apart = width <= 2 and following > index + 1 and words_follow and following != candidates[-1]
        detail = len(cells) <= 2 and (cells[0].endswith(":") or cells[0].startswith("# "))
        if spans and not apart and not detail:
            return index
    last = candidates[-1]
    # A lone wide row at the end is a header without data, or a ragged row: the first row tells the user more.
    return last if len(candidates) == 1 else candidates[0]
