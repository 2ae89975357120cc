"""The route that deletes a piece of background work."""

from collections.abc import Callable
from uuid import UUID

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from ninja import Router

from oo_admin.api.conventions import errors, found
from oo_admin.api.jobs import Subject
from oo_admin.api.refusals import conflicts
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of


def add_delete_route(
    router: Router, path: str, noun: str, model: type[Subject], remove: Callable[[Subject, User], None]
) -> None:
    """Beside `add_job_routes`, on the same router. It needs the model's permission to delete."""
    name = noun.replace(" ", "_")

    @router.delete(
        f"{path}/{{uuid:id}}",
        url_name=name,
        response={204: None} | errors(403, 404, 409),
        operation_id=f"delete_{name}",
        summary=f"Delete {noun}".title(),
    )
    @requires(f"{model._meta.app_label}.delete_{model._meta.model_name}")
    def delete(request: HttpRequest, id: UUID) -> HttpResponse:
        """It cannot be undone. Work that is under way, or that must be kept, gives a 409 that says why."""
        with conflicts():
            remove(found(model._default_manager.all(), noun, id), user_of(request))
        return HttpResponse(status=204)
