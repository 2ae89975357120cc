"""Actions whose ids differ only in case, spacing or the way a number is written."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

import numpy as np

from oo_admin.tables.names import quoted
from simulations.logs.importer.log import Categories, Log

_NUMBER = re.compile(r"0*(\d+?)(?:[.,]0+)?")
# One between two digits is kept, since 1-12 is not 11-2.
_SEPARATOR = re.compile(r"(?<=[^\W\d])[\s_-]+|(?<=\d)[\s_-]+(?=[^\W\d])|[\u00ad\u200b-\u200f\ufeff]")
_STANDARD_ERRORS = 3
_EXAMPLES = 3


def spelling_key(label: str) -> str:
    key = _SEPARATOR.sub("", unicodedata.normalize("NFKC", label).casefold())
    return number[1] if (number := _NUMBER.fullmatch(key)) else key


def with_one_spelling(log: Log) -> Log:
    """Joins spellings where the propensities show them to be one action, and warns where they do not tell.

    For an action that is always on offer, 1 / propensity adds up to about the number of decisions over
    the rows that chose it. Spellings of one action share that sum, and different actions each have it.
    """
    if log.action is None or log.candidates is not None:
        return log
    labels, codes = log.action.labels, log.action.codes
    alike = defaultdict(list)
    for code, label in enumerate(labels):
        alike[spelling_key(label)].append(code)
    rows = np.bincount(codes)
    groups = [sorted(group, key=lambda code: -rows[code]) for group in alike.values() if len(group) > 1]
    if not groups or log.propensity is None:
        return log

    weights = 1 / log.propensity
    sums, squares = np.bincount(codes, weights), np.bincount(codes, weights**2)
    joined, unclear, becomes = [], [], np.arange(len(labels))
    for group in groups:
        actions = sums[group].sum() / len(log)
        # The standard error that it would have if each spelling were an action.
        error = np.sqrt(len(group) * squares[group].sum() / sums[group].sum() / len(log))
        named = " and ".join(f"{quoted(labels[code])} ({rows[code]:,})" for code in group[:_EXAMPLES])
        if round(actions) == 1 and len(group) - actions > _STANDARD_ERRORS * error:
            joined.append(named)
            becomes[group] = group[0]
        elif actions < len(group) - 0.5:
            unclear.append(named)

    kept, recoded = np.unique(becomes, return_inverse=True)
    warnings = [
        *_warning(joined, "were counted as one action, since their propensities add up to those of one"),
        *_warning(unclear, "were counted as different actions. If they are one, correct the file"),
    ]
    action = Categories(recoded.astype(np.int32)[codes], tuple(labels[code] for code in kept))
    return replace(log, action=action, warnings=(*log.warnings, *warnings))


def _warning(groups: list[str], outcome: str) -> list[str]:
    more = f"; and {len(groups) - _EXAMPLES:,} more" if len(groups) > _EXAMPLES else ""
    listed = f"The spellings, with their numbers of rows: {'; '.join(groups[:_EXAMPLES])}{more}."
    return [f"Ids that differ only in case, spacing or zeros {outcome}. {listed}"] if groups else []
