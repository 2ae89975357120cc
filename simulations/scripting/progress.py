"""How far a long call has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from oo_admin.errors import InvalidInput

Progress = bool | Callable[[float], object]

QUIET_SECONDS = 2.0
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"


@contextmanager
def reporting(progress: Progress, label: str) -> Iterator[Callable[[float], None]]:
    """A function that takes the share done. The bar goes to standard error, and is cleared at the end."""
    if not (isinstance(progress, bool) or callable(progress)):
        raise InvalidInput({"progress": "Must be True, False, or a function that takes the share done."})
    shown = {"delay": QUIET_SECONDS, "mininterval": 0.5, "miniters": 0, "smoothing": 0, "bar_format": _BAR}
    with tqdm(desc=label, total=1, leave=False, disable=progress is not True, **shown) as bar:  # type: ignore[call-overload]

        def report(share: float) -> None:
            if callable(progress):
                progress(share)
            bar.update(share - bar.n)

        yield report
