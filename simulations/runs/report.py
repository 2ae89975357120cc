"""A run's result as one HTML file that needs neither the console nor a network."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils import timezone
from django.utils.http import content_disposition_header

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


def report_download(run: Run, result: Result) -> HttpResponse:
    disposition = content_disposition_header(True, f"run-{run.pk}.html")
    return HttpResponse(report_html(run, result), headers={"Content-Disposition": disposition})


def _asset(name: str) -> str:
    return Path(str(finders.find(name))).read_text(encoding="utf-8")
