import pytest
from django.urls import reverse

from simulations.training.models import Training
from tests.harness.pages import words
from tests.harness.trainings import finished_training

pytestmark = pytest.mark.django_db


def test_a_trained_policy_outlives_its_training(staff_client):
    training = finished_training()
    page, delete = training.version.get_absolute_url(), reverse("training:delete", args=[training.pk])
    assert f"{training.version}, stays" in words(staff_client.get(delete))
    assert "See how it was trained" in words(staff_client.get(page))

    staff_client.post(delete)

    assert not Training.objects.exists()
    assert "It was trained on a run of egreedy-v1" in words(staff_client.get(page))
