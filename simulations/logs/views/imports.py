"""From a file, or the serving log, to a queued import."""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from oo_admin.errors import InvalidInput
from oo_admin.pages.access import requires
from oo_admin.pages.requests import submission_key, user_of
from oo_admin.uploads import services as uploads
from oo_admin.uploads.models import Upload
from simulations.logs import services
from simulations.logs.import_forms import FileForm, MappingForm, ServingForm
from simulations.logs.models import StoredLog
from simulations.logs.records import FromFile


@requires("logs.add_storedlog")
@require_http_methods(["GET", "HEAD", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    if form.is_valid():
        user, options = user_of(request), form.read_options()
        upload = uploads.store(form.cleaned_data["file"], user, services.UPLOAD_PURPOSE, options)
        if form.is_export:
            return redirect(services.start_import(upload, None, options, user, key=submission_key(request)))
        return redirect("logs:confirm", upload.pk)
    return render(request, "logs/new.html", {"form": form})


@requires("logs.add_storedlog")
@require_http_methods(["GET", "HEAD", "POST"])
def confirm(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    user = user_of(request)
    if earlier := services.log_made_from(upload_id, user):
        messages.info(request, "That upload was confirmed already. This is its log.")
        return redirect(earlier)
    try:
        upload = uploads.find(upload_id, user, services.UPLOAD_PURPOSE)
    except Http404:
        messages.warning(request, "That file is no longer kept. Upload it again.")
        return redirect("logs:new")
    form = _mapping_form(request, upload)
    if form.is_valid():
        name = form.cleaned_data["name"]
        return redirect(services.start_import(upload, form.mapping, form.read_options(), user, name))
    return render(request, "logs/mapping.html", {"form": form, "upload": upload})


@requires("logs.add_storedlog")
@require_http_methods(["GET", "HEAD", "POST"])
def correct(request: HttpRequest, pk: UUID) -> HttpResponse:
    log = get_object_or_404(StoredLog, pk=pk)
    if not (log.can_be_corrected and log.upload and log.mapping and isinstance(log.origin, FromFile)):
        return redirect(log)
    earlier = {"name": log.name, **log.mapping.model_dump(), **asdict(log.origin.options)}
    form = _mapping_form(request, log.upload, earlier)
    if form.is_valid():
        name = form.cleaned_data["name"]
        services.correct_import(pk, form.mapping, form.read_options(), user_of(request), name)
        return redirect(log)
    return render(request, "logs/mapping.html", {"form": form, "upload": log.upload, "log": log})


@requires("logs.add_storedlog")
@require_http_methods(["GET", "HEAD", "POST"])
def from_serving(request: HttpRequest) -> HttpResponse:
    form = ServingForm(request.POST) if request.method == "POST" else ServingForm()
    if form.is_valid():
        name, key = form.cleaned_data["name"], submission_key(request)
        return redirect(services.take_serving_log(form.origin, user_of(request), name, key))
    return render(request, "logs/from_serving.html", {"form": form})


def _mapping_form(request: HttpRequest, upload: Upload, earlier: dict[str, Any] | None = None) -> MappingForm:
    """A link to another sheet names it in the address, which the form then posts to."""
    data = request.POST if request.method == "POST" else None
    if sheet := request.GET.get("sheet"):
        try:
            return MappingForm(upload, data, None, sheet)
        except InvalidInput as refusal:
            messages.warning(request, str(refusal))
            data = None
    return MappingForm(upload, data, earlier, earlier["sheet"] if earlier else upload.options.sheet)
