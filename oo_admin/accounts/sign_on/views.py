"""Leaving for the provider, and coming back. The library is imported on first use, as most never need it."""

import logging
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from oo_admin.accounts.sign_on.errors import SignOnFailed
from oo_admin.accounts.sign_on.services import admit

logger = logging.getLogger(__name__)

# Groups are read only at a login, so this is how long a change at the provider can go unnoticed.
LOGIN_LASTS = timedelta(hours=12)
_OFF = "Single sign-on is not set up on this console. Log in with a password."


@login_not_required
@never_cache
@require_GET
def start(request: HttpRequest) -> HttpResponse:
    if not settings.OO_OIDC:
        return _failure(request, SignOnFailed(_OFF))
    from oo_admin.accounts.sign_on.provider import redirect_to_provider

    try:
        return redirect_to_provider(request)
    except SignOnFailed as error:
        return _failure(request, error)


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.OO_OIDC:
        return _failure(request, SignOnFailed(_OFF))
    from oo_admin.accounts.sign_on.provider import verified_claims

    try:
        user = admit(verified_claims(request))
    except SignOnFailed as error:
        return _failure(request, error)
    destination = request.session.pop("oidc_login_next", None) or "/"
    auth.login(request, user, backend="oo_admin.accounts.backend.OneQueryBackend")
    request.session.set_expiry(LOGIN_LASTS)
    return HttpResponseRedirect(destination)


def _failure(request: HttpRequest, error: SignOnFailed) -> HttpResponse:
    logger.warning("Single sign-on failed: %r", str(error))
    return render(request, "accounts/sign_on_failed.html", {"cause": error}, status=error.status)
