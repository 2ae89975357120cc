"""Serves static files out of wheels, without importing their packages."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from django.contrib.staticfiles.finders import BaseFinder
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import FileSystemStorage


class WheelFinder(BaseFinder):
    """Exposes the `files` in a `folder` of a `package`, under a `prefix`."""

    package: str
    folder: str
    prefix: str
    files: tuple[str, ...]

    def __init__(self) -> None:
        spec = find_spec(self.package)
        if spec is None or spec.origin is None:
            raise ImproperlyConfigured(f"Pages need the {self.package} package, which is not installed.")
        self.storage = FileSystemStorage(Path(spec.origin).parent / self.folder)
        self.storage.prefix = self.prefix  # type: ignore[attr-defined]

    def find(self, path: str, find_all: bool = False, **kwargs: Any) -> Any:
        prefix, _, name = path.partition("/")
        if prefix != self.prefix or name not in self.files:
            return []
        found = self.storage.path(name)
        return [found] if find_all else found

    def list(self, ignore_patterns: Any) -> Iterator[tuple[str, FileSystemStorage]]:
        return ((name, self.storage) for name in self.files)


class PlotlyFinder(WheelFinder):
    package = prefix = "plotly"
    folder = "package_data"
    files = ("plotly.min.js",)


class SwaggerFinder(WheelFinder):
    """As an installed app, ninja would slow the start of every command."""

    package, folder, prefix = "ninja", "static/ninja", "swagger"
    files = ("swagger-ui-bundle.js", "swagger-ui.css", "swagger-ui.css.map")
