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
from simulations.experiments.models import Experiment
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
        (results_file(data, outcome=[0, 1e300] + [0] * 198), "Row 3, column 'outcome'"),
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


def test_an_export_is_mapped_in_the_preview_and_only_what_was_shown_is_confirmed(staff_client):
    experiment = real_experiment()
    rows = [
        f"{n},{'old' if n % 2 else 'new'},{(n % 3 == 0) * n},{int(n % 3 == 0)},{n % 7}" for n in range(1, 201)
    ]
    file = SimpleUploadedFile("ab.csv", "\n".join(["User ID,Variant,Revenue,Paid,Age", *rows]).encode())
    preview = staff_client.post(f"{experiment.get_absolute_url()}rounds/1/results/", {"file": file}).url
    guess = staff_client.get(preview).context["form"].initial
    assert list(guess.values()) == ["User ID", "Variant", "Revenue", ["Paid", "Age"]]

    assert "needs its split stated" in words(staff_client.post(preview, guess))
    assert "not assigned as stated" in words(staff_client.post(preview, guess | {"split": "old=90,new=10"}))
    page = staff_client.post(preview, guess | {"split": "equal"})
    assert "The column 'paid' gives away the outcome" in words(page)
    assert not Job.objects.exists()

    shown = page.context["form"].mapping.model_dump_json()
    staff_client.post(preview, guess | {"split": "equal", "shown": shown})
    report = worked(Job.objects.get()).state().latest
    assert report.covariates == ("age",)
    [warning] = report.warnings
    assert "'paid' gives away the outcome" in warning


def test_the_preview_takes_empty_outcomes_of_which_less_is_better(staff_client):
    rows = [f"{n},{'old' if n % 2 else 'new'},{n % 3 or ''}" for n in range(60)]
    file = SimpleUploadedFile("ab.csv", "\n".join(["id,treatment,outcome", *rows]).encode())
    preview = staff_client.post(
        f"{real_experiment().get_absolute_url()}rounds/1/results/", {"file": file}
    ).url
    sent = staff_client.get(preview).context["form"].initial | {"split": "equal"}
    page = staff_client.post(preview, sent | {"better": "lower", "empty_as_zero": "on"})
    assert [each.mean for each in page.context["overview"].served] == [-1, -1]


def test_the_preview_names_the_row_of_an_outlier(staff_client):
    experiment = real_experiment()
    data = observed(experiment.state().plan)
    file = results_file(data, outcome=[*data.outcome[:-1], 9_999_999])
    page = staff_client.post(f"{experiment.get_absolute_url()}rounds/1/results/", {"file": file}, follow=True)

    assert "Row 201 has an outcome of 9,999,999" in words(page)
    assert "cap the outcomes at 2 after the fit" in words(page)


def test_real_experiments_get_their_own_seed_unless_one_is_stated(staff_client):
    address = "/experiments/new/?source=real"
    form = staff_client.get(address).context["form"]
    sent = {field.name: field.value() for field in form if field.value() is not None}
    for seed in ({}, {}, {"seed": 0}):
        staff_client.post(address, sent | {"treatments": "new", "metric": "revenue"} | seed)

    seeds = {each.settings.seed for each in Experiment.objects.all()}
    assert len(seeds) == 3
    assert 0 in seeds


def test_weights_that_round_one_cannot_use_are_refused_and_stored_ones_still_open(staff_client):
    experiment = real_experiment(schedule=Schedule.fixed(200))
    address = f"{experiment.get_absolute_url()}rounds/1/cells/"

    assert "Explore must have a share" in words(staff_client.post(address, {"control": 100, "explore": 0}))
    assert "only 1 of the 200" in words(staff_client.post(address, {"control": 99, "explore": 1}))
    assert Experiment.objects.get().next_cells is None
    Experiment.objects.update(next_cells={"control": 1})
    assert staff_client.get(experiment.get_absolute_url()).status_code == 200
