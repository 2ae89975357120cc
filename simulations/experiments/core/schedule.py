"""How many visitors each round takes, and how many rounds there are."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field, PositiveInt

from oo_admin.record import Record


class Schedule(Record):
    """The rounds' sizes. With no arguments: any number of rounds, of whatever size they turn out to have.

    >>> Schedule.geometric(100, growth=2, n_rounds=3).size(2)
    400
    """

    sizes: tuple[PositiveInt, ...] = ()  # of the first rounds
    growth: float = Field(default=1.0, ge=1, le=10)  # from each later round to the next
    n_rounds: PositiveInt | None = None  # None is open-ended

    @classmethod
    def fixed(cls, size: int, n_rounds: int | None = None) -> Self:
        """Rounds of `size` visitors each. Without `n_rounds` it is open-ended."""
        return cls.checked(sizes=(size,), n_rounds=n_rounds)

    @classmethod
    def geometric(cls, first: int, growth: float = 2.0, n_rounds: int | None = None) -> Self:
        """A round of `first` visitors, then each `growth` times as large as the one before."""
        return cls.checked(sizes=(first,), growth=growth, n_rounds=n_rounds)

    @classmethod
    def of(cls, sizes: Iterable[int]) -> Self:
        """One round for each of the `sizes`."""
        listed = tuple(sizes)
        return cls.checked(sizes=listed, n_rounds=len(listed))

    def has_round(self, index: int) -> bool:
        return self.n_rounds is None or index < self.n_rounds

    def size(self, index: int) -> int | None:
        if not self.sizes or not self.has_round(index):
            return None
        if index < len(self.sizes):
            return self.sizes[index]
        return round(self.sizes[-1] * self.growth ** (index - len(self.sizes) + 1))
