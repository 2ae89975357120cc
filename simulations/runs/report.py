"""A run's result as one HTML file that needs neither the console nor a network."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils import timezone

from simulations.records.result import Result
from simulations.runs.models import Run
from simulations.runs.sections import Sections

_STYLES = ("oo/vendor/tabler/tabler.min.css", "oo/console.css", "runs/report.css")
_SCRIPTS = ("plotly/plotly.min.js", "oo/charts.js")
_SPRITE = "oo/vendor/tabler-icons/sprite.svg"


def report_html(run: Run, result: Result) -> str:
    """Rendered with no request, so nothing that depends on a login can get in."""
    context = {
        "run": run,
        "config": run.config,
        "result": result,
        "sections": Sections(run.config, result),
        "standalone": True,
        "made_at": timezone.now(),
        "styles": map(_asset, _STYLES),
        "scripts": map(_asset, _SCRIPTS),
        "sprite": _asset(_SPRITE),
    }
    return render_to_string("runs/report.html", context).replace(f'href="{static(_SPRITE)}#', 'href="#')


def _asset(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
