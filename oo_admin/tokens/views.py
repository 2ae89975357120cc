"""The pages on which people manage their API tokens."""

from typing import Any

import django_tables2
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from oo_admin.pages.lists import ListPage, SearchFilterSet, TimeColumn
from oo_admin.pages.requests import submission_key, user_of
from oo_admin.tokens.forms import TokenForm
from oo_admin.tokens.services import create_token, revoke_token, tokens_managed_by


class TokenTable(django_tables2.Table):  # type: ignore[misc]
    name = django_tables2.TemplateColumn(template_name="tokens/name_cell.html")
    owner = django_tables2.TemplateColumn(template_name="tokens/owner_cell.html", order_by="owner__username")
    created_at = TimeColumn("Created")
    last_used_at = TimeColumn("Last used", default="Never")
    revoke = django_tables2.TemplateColumn(
        template_name="tokens/revoke_cell.html", orderable=False, exclude_from_export=True
    )


class TokenFilters(SearchFilterSet):
    search_fields = ("name", "start", "owner__username")


class TokenList(ListPage):
    table_class = TokenTable
    filterset_class = TokenFilters
    title = "API tokens"
    subtitle = "A script with a token may do whatever the token’s owner may. Revoking one stops it at once."
    icon = "key"
    empty_title = "No tokens yet"
    empty_text = "Create one to start runs and read results from a script or from CI."
    create_url = "tokens:new"
    create_label = "New token"

    def get_queryset(self) -> QuerySet[Any]:
        return tokens_managed_by(user_of(self.request))


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = TokenForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "tokens/new.html", {"form": form})
    user, name = user_of(request), form.cleaned_data["name"]
    # No redirect: to survive one, the token would have to be stored.
    if secret := create_token(user, name, by=user, key=submission_key(request)):
        return render(request, "tokens/created.html", {"name": name, "secret": secret})
    messages.info(request, "That token was shown once already. If you lost it, revoke it and create another.")
    return redirect("tokens:list")


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    if token := tokens_managed_by(user).filter(pk=pk).first():
        revoke_token(token, user)
        messages.success(request, f"“{token.name}” was revoked.")
    else:
        messages.info(request, "You have no such token. It may have been revoked already.")
    return redirect("tokens:list")
