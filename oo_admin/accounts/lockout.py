"""What django-axes asks of us: who is calling, and what to tell them once they are locked out."""

from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def client_address(request: HttpRequest) -> str | None:
    """Each proxy appends the address it saw. Anything to the left of those is the caller's own claim."""
    peer: str | None = request.META.get("REMOTE_ADDR") or None
    if not settings.OO_PROXY_COUNT:
        return peer
    try:
        seen = request.headers.get("X-Forwarded-For", "").split(",")[-settings.OO_PROXY_COUNT]
        return str(ip_address(seen.strip().partition("%")[0]))
    except (IndexError, ValueError):
        return peer


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    cool_off = settings.AXES_COOLOFF_TIME
    context = {"limit": settings.AXES_FAILURE_LIMIT, "minutes": int(cool_off.total_seconds() // 60)}
    response = render(request, "accounts/locked_out.html", context, status=429)
    response["Retry-After"] = int(cool_off.total_seconds())
    return response
