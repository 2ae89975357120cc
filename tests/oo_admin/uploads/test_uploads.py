from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import Http404
from django.template.loader import render_to_string
from django.utils import timezone

from oo_admin.uploads import services
from oo_admin.uploads.forms import TableUploadForm
from oo_admin.uploads.models import Piece, Upload
from tests.harness.stored_logs import queued_import, worked


@pytest.fixture
def upload(admin_user, monkeypatch):
    monkeypatch.setattr(services, "PIECE_BYTES", 5)
    form = TableUploadForm({"decimal": ","}, {"file": SimpleUploadedFile("a.csv", b"id;x\n<b>;1.234\n")})
    assert form.is_valid()
    return services.store(form.cleaned_data["file"], admin_user, "results", form.read_options())


def test_a_file_is_read_back_from_its_pieces_with_its_options(upload):
    assert upload.pieces.count() == 3
    assert services.read(upload).numbers("x").tolist() == [1234]
    page = render_to_string("uploads/preview.html", {"preview": services.preview(upload).head()})
    assert "<td>&lt;b&gt;</td>" in page


def test_only_its_owner_finds_it_and_only_for_its_purpose(upload, admin_user, django_user_model):
    assert services.find(upload.pk, admin_user, "results") == upload
    for user, purpose in [(admin_user, "log"), (django_user_model.objects.create_user("other"), "results")]:
        with pytest.raises(Http404):
            services.find(upload.pk, user, purpose)


def test_only_an_old_upload_is_pruned(upload):
    services.prune_abandoned()
    assert Piece.objects.count() == 3
    Upload.objects.update(created_at=timezone.now() - timedelta(days=2))
    services.prune_abandoned()
    assert not Upload.objects.exists()


def test_a_large_upload_that_was_used_is_left_to_the_scheduler(upload, monkeypatch):
    monkeypatch.setattr(services, "CHORE_SECONDS", 60)
    log = worked(queued_import())
    assert log.upload is None
    assert Piece.objects.exclude(upload=upload).count() > 1
    services.prune_abandoned()
    assert Upload.objects.get() == upload


def test_an_old_upload_that_a_job_has_yet_to_read_is_spared(upload):
    log = queued_import()
    Upload.objects.update(created_at=timezone.now() - timedelta(days=2))
    services.prune_abandoned()
    assert Upload.objects.get() == log.upload
    assert len(worked(log).load()) == 40
