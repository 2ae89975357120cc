"""Answering a request whose login has expired, without losing what was typed."""

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.views import csrf
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails

from oo_admin.accounts.unsent_form import UnsentForm, referring_page
from oo_admin.accounts.views import StaffLoginForm


def ask_to_log_in(request: HttpRequest) -> HttpResponse:
    if htmx := HtmxDetails(request):
        # htmx would follow a plain redirect and swap the login page into the one that is open.
        response = HttpResponseClientRedirect(redirect_to_login(htmx.current_url_abs_path or "/").url)
        response["X-Login-Expired"] = "true"
        return response
    if request.method != "POST":
        return redirect_to_login(request.get_full_path())
    if unsent := UnsentForm.of(request):
        login = {"form": StaffLoginForm(request), "sign_on": bool(settings.OO_OIDC)}
        return _refusal(request, "accounts/login.html", unsent=unsent, **login)
    # The login ends in a GET, which a button's address would refuse: go back to the button's page.
    return redirect_to_login(referring_page(request) or "/")


@require_POST
def send_again(request: HttpRequest) -> HttpResponse:
    """Where the login page leads once its visitor has logged in through another tab."""
    if unsent := UnsentForm.carried_by(request):
        return render(request, "accounts/send_again.html", {"unsent": unsent})
    return redirect("/")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """A form's token goes stale when cookies are cleared, or with a login in another tab."""
    view = request.resolver_match and request.resolver_match.func
    # The other reasons are about the origin, which no second try would mend.
    if reason.startswith("CSRF") and getattr(view, "login_required", True) and referring_page(request):
        if not request.user.is_authenticated:
            return ask_to_log_in(request)
        if unsent := UnsentForm.of(request):
            return _refusal(request, "accounts/send_again.html", unsent=unsent)
    return csrf.csrf_failure(request, reason)


def _refusal(request: HttpRequest, template: str, **context: object) -> HttpResponse:
    response = render(request, template, context, status=403)
    add_never_cache_headers(response)
    return response
