"""The API's route for erasure. Whoever mounts it attaches authentication."""

from django.http import HttpRequest, HttpResponse
from ninja import Router

import policies.serving.api  # noqa: F401 (it registers `any_text`)
from oo_admin.api.conventions import errors
from oo_admin.pages.access import requires
from oo_admin.pages.requests import user_of
from policies.serving.wire import Id
from simulations.privacy.erasure import erase_user

router = Router(tags=["Served users"])


@router.delete("/served-users/{any_text:user_id}", url_name="served_user", response={204: None} | errors(403))
@requires("serving.delete_userstate")
def erase_served_user(request: HttpRequest, user_id: Id) -> HttpResponse:
    """Erase a user from serving, trials and the logs taken from serving. An unknown id is no error."""
    erase_user(user_id, user_of(request))
    return HttpResponse(status=204)
