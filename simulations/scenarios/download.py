"""A scenario's file as a response."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from simulations.records.scenario import Scenario
from simulations.scenarios.files import MEDIA_TYPES, write_scenario


def scenario_download(scenario: Scenario, extension: str) -> HttpResponse:
    disposition = content_disposition_header(True, f"{slugify(scenario.name) or 'scenario'}.{extension}")
    return HttpResponse(
        write_scenario(scenario, extension),
        content_type=MEDIA_TYPES[extension],
        headers={"Content-Disposition": disposition},
    )
