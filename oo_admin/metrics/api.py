"""The route. Any role's token may read it."""

from django.http import HttpRequest, HttpResponse

from oo_admin.api.root import TokenAPI

metrics = TokenAPI(urls_namespace="metrics")


@metrics.get("/metrics", url_name="metrics")
def get_metrics(request: HttpRequest) -> HttpResponse:
    # Loading the URLs must not import prometheus_client: see `new_folder`.
    from oo_admin.metrics.exposition import exposition

    return exposition()
