"""The API's route that exports served decisions."""

from django.http import HttpRequest, HttpResponseBase
from ninja import Query, Router

from oo_admin.api.conventions import errors
from policies.serving.log_schemas import DecisionQuery
from policies.serving.models import Decision
from simulations.logs.export.download import CONTENT_TYPES, Format, export_response

router = Router(tags=["Served decisions"])

_FILES = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in CONTENT_TYPES.values()}


class ExportQuery(DecisionQuery):
    format: Format = "parquet"


@router.get(
    "/served-decisions/export",
    url_name="export_served_decisions",
    response={200: None} | errors(503),
    openapi_extra={"responses": {200: {"content": _FILES}}},
)
def export_served_decisions(request: HttpRequest, query: Query[ExportQuery]) -> HttpResponseBase:
    """Streams each matching decision with its candidates, features, propensity and reward, oldest first."""
    return export_response(query.matching(Decision.objects.all()), query.format)
