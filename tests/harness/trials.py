"""Trials, and traffic for them that is written straight into the decision log."""

from datetime import timedelta

import numpy as np
from django.contrib.auth.models import User
from django.utils import timezone

from policies.selectors import version_named
from policies.serving.models import Decision
from policies.serving.split import lot
from simulations.trials.monitor import watch_trials
from simulations.trials.services import start_trial


def started(challenger="linucb-v1", **terms):
    """With a fixed salt, so that a test always has the same split."""
    user = User.objects.get_or_create(username="starter")[0]
    terms = {"share": 0.5, "reward_wait_seconds": 60, "reason": "A run says so."} | terms
    trial = start_trial(version_named(challenger), user, **terms)
    trial.salt = "for tests"
    trial.save()
    return trial


def is_tried(trial, user_id):
    return lot(trial.salt, user_id) < trial.share


def tip(trial, user_id, reward=None, age=0, **columns):
    """An unsaved decision, as score and reward would leave it. `age` is in seconds."""
    tried = is_tried(trial, user_id)
    usual = {
        "policy": trial.challenger if tried else trial.control,
        "in_challenger_arm": tried,
        "simulated": trial.practice,
        "created_at": timezone.now() - timedelta(seconds=age),
        "latency_ms": 2.0,
    }
    fixed = {"hour": 9, "candidates": [], "tip_id": "t", "via_active": True}
    return Decision(trial=trial, user_id=user_id, reward=reward, **fixed, **usual | columns)


def log(tips):
    """Store the decisions, and let the chore count them."""
    stored = Decision.objects.bulk_create(tips)
    watch_trials()
    return stored


def play(trial, gain, users=range(200)):
    """One answered tip for each user, in which the challenger earns `gain` more."""
    noise = np.random.default_rng(0).normal(0, 0.3, len(users))
    ids = [f"u{user}" for user in users]
    return log(
        [tip(trial, user, luck + gain * is_tried(trial, user)) for user, luck in zip(ids, noise, strict=True)]
    )
