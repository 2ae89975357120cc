"""A log's features by name, the default ones among them, and whether they are what a reader declares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from oo_admin.errors import did_you_mean
from oo_admin.tables.names import match_key, quoted
from policies.algorithms.arrays import Bools, Floats, Ints
from policies.algorithms.feature_list import ACTION, DEFAULT_FEATURES, KIND_WORDS, Feature, Kind
from simulations.logs.importer.log import Categories, Column, Flags, Log, Tips

# The level of `action` for a candidate whose id the log did not keep, since no decision chose it.
NEVER_CHOSEN = "(never chosen)"
_EXAMPLES = 3


def kind_of(column: Column) -> Kind:
    return "flag" if isinstance(column, Flags) else "category" if isinstance(column, Categories) else "number"


def gaps_in(column: Column) -> Bools:
    return column.codes < 0 if isinstance(column, Flags | Categories) else np.isnan(column)


def numbers_of(column: Column) -> Floats | Ints:
    """The numbers, or the codes."""
    return column.codes if isinstance(column, Flags | Categories) else column


def is_yes_or_no(column: Column) -> bool:
    """A file may write yes and no as 1 and 0."""
    if isinstance(column, Flags | Categories):
        return isinstance(column, Flags)
    return bool((np.isnan(column) | (column == 0) | (column == 1)).all())


@dataclass(frozen=True)
class LogFeatures:
    context: Mapping[str, Column]  # [decision]
    tasks: Mapping[str, Column]  # [decision] for the chosen ones, or else [candidate]
    offsets: Ints | None = None  # of the candidates, if `tasks` are theirs

    @classmethod
    def of_chosen(cls, log: Log) -> Self:
        named = {ACTION: log.action} if log.action else {}
        return cls(_context(log), {**named, **_defaults(log.tip), **log.action_features})

    @classmethod
    def of_candidates(cls, log: Log) -> Self:
        candidates, named = log.candidates, {}
        assert candidates is not None
        if log.action:
            codes, labels = candidates.action, log.action.labels
            if codes.min() < 0:
                codes, labels = np.where(codes < 0, len(labels), codes), (*labels, NEVER_CHOSEN)
            named[ACTION] = Categories(codes.astype(np.int32, copy=False), labels)
        tasks = {**named, **_defaults(candidates.tips), **candidates.features}
        return cls(_context(log), tasks, candidates.offsets)

    def find(self, name: str, of_task: bool) -> Column | None:
        """As with headers, another case or spacing will do."""
        columns = self.tasks if of_task else self.context
        alike = (column for other, column in columns.items() if match_key(other) == match_key(name))
        return columns[name] if name in columns else next(alike, None)

    def column(self, name: str, feature: Feature) -> Column:
        """Of the kind that `feature` declares. There must be no `mismatch`."""
        column = self.find(name, feature.of_task)
        assert column is not None
        return _as_levels(column) if feature.levels and isinstance(column, np.ndarray) else column

    def mismatch(self, needed: Mapping[str, Feature]) -> str | None:
        """What is `needed` and absent or of another kind, as words that follow "It needs"."""
        found = {name: self.find(name, feature.of_task) for name, feature in needed.items()}
        if absent := [name for name, column in found.items() if column is None]:
            name, of_task = absent[0], needed[absent[0]].of_task
            if self.find(name, not of_task) is not None:
                whose = "context" if of_task else "actions"
                return f"'{name}' to be {needed[name].in_words}, but the log has it only for the {whose}."
            own = {*(self.tasks if of_task else self.context)} - {*DEFAULT_FEATURES, *needed}
            listed = ", ".join(f"'{name}'" for name in absent)
            hint = did_you_mean(name, sorted(own))
            return f"the feature{'s' * (len(absent) > 1)} {listed}, which the log lacks.{hint}"
        for name, column in found.items():
            if column is not None and not _can_be(column, needed[name]):
                theirs = KIND_WORDS[kind_of(column)]
                return f"'{name}' to be {KIND_WORDS[needed[name].kind]}, but in the log it is {theirs}."
        return None

    def gaps(self, needed: Mapping[str, Feature]) -> dict[str, Bools]:
        """The decisions that lack each feature, for those that some lack. There must be no `mismatch`."""
        gaps = {}
        for name, feature in needed.items():
            if (lacking := gaps_in(self.column(name, feature))).any():
                listed = feature.of_task and self.offsets is not None
                gaps[name] = np.logical_or.reduceat(lacking, self._starts) if listed else lacking
        return gaps

    def surprises(self, needed: Mapping[str, Feature]) -> Iterator[str]:
        """Sentences on new levels and on numbers out of range. There must be no gaps."""
        for name, feature in needed.items():
            if name in DEFAULT_FEATURES:
                continue
            column = self.column(name, feature)
            values = numbers_of(column)
            unit = "candidates" if feature.of_task and self.offsets is not None else "decisions"
            if isinstance(column, Categories):
                counts = np.bincount(column.codes, minlength=len(column.labels))
                counts[np.isin(column.labels, feature.level_names)] = 0
                if new := [quoted(column.labels[at]) for at in np.argsort(-counts) if counts[at]]:
                    yield (
                        f"In {counts.sum():,} of {len(values):,} {unit}, '{name}' has a level that was not "
                        f"declared: {', '.join(new[:_EXAMPLES])}{', …' * (len(new) > _EXAMPLES)}. "
                        "As in serving, it matches no term."
                    )
            elif outside := np.count_nonzero((values < feature.span[0]) | (values > feature.span[1])):
                yield (
                    f"In {outside:,} of {len(values):,} {unit}, '{name}' is outside its declared range of "
                    f"{feature.low:g} to {feature.high:g}. As in serving, it counts as the nearer end."
                )

    @property
    def _starts(self) -> Ints:
        assert self.offsets is not None
        return self.offsets[:-1]


def _context(log: Log) -> dict[str, Column]:
    columns = {name: log.context[header] for name, header in log.context_headers.items()}
    if log.hour is not None:
        columns["hour"] = log.hour.astype(np.float32)
    if log.weekday is not None:
        columns["weekday"] = np.where(log.weekday < 0, np.nan, log.weekday.astype(np.float32))
    return columns


def _defaults(tips: Tips | None) -> dict[str, Column]:
    """They are views, since there can be many millions."""
    if tips is None:
        return {}
    priority: Floats = tips.priority  # type: ignore[assignment]
    return {"priority": priority, "overdue": Flags(tips.overdue.view(np.int8)), "age": tips.age_days}


def _can_be(column: Column, feature: Feature) -> bool:
    """A file does not tell the level 2 from the number, so numbers pass for levels if they are declared."""
    if feature.kind == "flag":
        return is_yes_or_no(column)
    if feature.levels and isinstance(column, np.ndarray):
        return not feature.levels.keys().isdisjoint(_as_levels(column).labels)
    return kind_of(column) == feature.kind


def _as_levels(numbers: Floats) -> Categories:
    distinct, codes = np.unique(numbers, return_inverse=True)
    labels = tuple(f"{each:.15g}" for each in distinct[~np.isnan(distinct)])
    return Categories(np.where(np.isnan(numbers), -1, codes).astype(np.int32), labels)


def without_unused_levels(column: Column) -> Column:
    if not isinstance(column, Categories):
        return column
    used = np.unique(column.codes[column.codes >= 0])
    codes = np.where(column.codes < 0, -1, np.searchsorted(used, column.codes)).astype(np.int32)
    return replace(column, codes=codes, labels=tuple(column.labels[code] for code in used))
