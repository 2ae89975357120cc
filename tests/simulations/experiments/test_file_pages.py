"""A real experiment's files, through its pages."""

import csv
import io
from dataclasses import replace

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from oo_admin.jobs.models import Job
from oo_admin.uploads.models import Upload
from simulations.experiments import services
from simulations.experiments.core.schedule import Schedule
from tests.harness.experiments import observed, real_experiment, results_file, with_a_round, worked
from tests.harness.pages import csv_rows, words

pytestmark = pytest.mark.django_db


def test_results_are_previewed_with_warnings_and_confirmed_once(staff_client):
    experiment = real_experiment(schedule=Schedule.fixed(1000))
    file = results_file(observed(experiment.state().plan), plan=["Pro", "pro"] * 100)
    preview = staff_client.post(f"{experiment.get_absolute_url()}rounds/1/results/", {"file": file}).url
    text = words(staff_client.get(preview))
    assert "holds 200 visitors, with 2 warnings" in text
    assert "the plan asked for 1,000" in text
    assert not Job.objects.exists()

    staff_client.post(preview)
    staff_client.post(preview)
    experiment = worked(Job.objects.get())
    assert "moved on since" in words(staff_client.post(preview, follow=True))
    assert (experiment.n_rounds, experiment.rounds.get().file_name) == (1, "round.csv")
    assert len(experiment.state().latest.warnings) == 2
    assert not Upload.objects.exists()


def test_a_refused_file_is_named_by_row_and_column_and_a_corrected_one_is_taken(staff_client):
    experiment = with_a_round(real_experiment())
    before, address = experiment.state(), f"{experiment.get_absolute_url()}rounds/2/results/"
    data = observed(before.plan)
    for file, message in (
        (results_file(data, outcome=[0, -3] + [0] * 198), "Row 3, column 'outcome'"),
        (results_file(observed(before.latest.plan)), "Row 2, column 'visitor_id'"),
    ):
        assert message in words(staff_client.post(address, {"file": file}))
    experiment.refresh_from_db()
    assert experiment.state() == before
    assert not Upload.objects.exists()
    assert "fits the plan" in words(staff_client.post(address, {"file": results_file(data)}, follow=True))


def test_a_visitor_list_is_assigned_by_the_learnt_segments(staff_client):
    address = f"{with_a_round(real_experiment()).get_absolute_url()}rounds/2/assignments/"

    def send(text):
        return staff_client.post(address, {"file": SimpleUploadedFile("list.csv", text.encode())})

    phone, desktop = csv_rows(send("visitor_id,device\na,phone\nb,desktop\n"))
    assert float(phone["propensity_new"]) > 0.8 > 0.2 > float(desktop["propensity_new"])
    assert "device" in send("visitor_id,age\na,3\n").context["form"].errors["file"][0]


def test_a_workbook_with_a_title_is_stored_as_the_same_round(staff_client):
    experiment = real_experiment()
    data = observed(experiment.state().plan)
    data = replace(data, outcome=data.outcome.round(2))
    header, *rows = csv.reader(io.StringIO(results_file(data).read().decode()))
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["Week 1"], [], [name.title() for name in header]):
        workbook.active.append(row)
    for visitor, cell, treatment, *numbers, device in rows:
        workbook.active.append([visitor, cell.title(), treatment, *map(float, numbers), device])
    workbook.save(content)

    file = SimpleUploadedFile("round.xlsx", content.getvalue())
    staff_client.post(
        staff_client.post(f"{experiment.get_absolute_url()}rounds/1/results/", {"file": file}).url
    )
    (stored,) = worked(Job.objects.get()).data_so_far()
    assert stored.to_bytes() == data.to_bytes()


def test_a_file_that_passes_the_most_visitors_is_refused_at_once(staff_client, monkeypatch):
    experiment = with_a_round(real_experiment())
    monkeypatch.setattr(services, "MAX_VISITORS", 399)
    file = results_file(observed(experiment.state().plan))
    page = staff_client.post(f"{experiment.get_absolute_url()}rounds/2/results/", {"file": file})
    assert "holds up to 399 visitors, and this would make 400" in words(page)
    assert not Upload.objects.exists()
