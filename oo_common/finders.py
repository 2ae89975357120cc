"""Serves plotly.js out of the plotly wheel, without importing the package."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.contrib.staticfiles.finders import BaseFinder
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import FileSystemStorage

SCRIPT = "plotly.min.js"


class PlotlyStorage(FileSystemStorage):
    prefix = "plotly"


class PlotlyFinder(BaseFinder):
    """Exposes one file, `plotly/plotly.min.js`."""

    def __init__(self) -> None:
        spec = find_spec("plotly")
        if spec is None or spec.origin is None:
            raise ImproperlyConfigured("Charts need the plotly package, which is not installed.")
        self.storage = PlotlyStorage(Path(spec.origin).parent / "package_data")

    def find(self, path: str, find_all: bool = False, **kwargs: Any) -> Any:
        if path != f"{self.storage.prefix}/{SCRIPT}":
            return []
        found = self.storage.path(SCRIPT)
        return [found] if find_all else found

    def list(self, ignore_patterns: Any) -> Iterator[tuple[str, FileSystemStorage]]:
        yield SCRIPT, self.storage
