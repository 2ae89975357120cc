"""The console and the API cannot drift apart: each page or action names its twin, or why it has none."""

import pytest

from tests.access.test_every_route import ROUTES

# For each of the console's routes, the API's routes that do the same. A bare name is a GET.
TWINS = {
    "audit": "audit_entries",
    "health:status": "status",
    "api_reference": "schema",
    "jobs:progress": "run",
    "alerts:": {
        "list": "alerts, recipients, recipient",
        "new": "POST recipients",
        "url": "PUT recipient_url",
        "remove": "DELETE recipient",
        "test": "POST test_recipient",
        "retry": "POST retry_delivery",
    },
    "conformance:": {
        "start": "POST conformance_checks",
        "connection": "POST test_remote_policy",
        "delete": "DELETE conformance_check",
    },
    "experiments:": {
        "list": "experiments",
        "new": "POST experiments",
        "detail": "experiment",
        "round": "experiment_round",
        "watch": "experiment_job",
        "advance": "POST advance_experiment",
        "cells": "PUT experiment_cells",
        "cap": "PUT experiment_cap",
        "choose_calibration": "PUT experiment_calibration",
        "plan": "experiment_plan",
        "assignments": "POST experiment_assignments",
        "results": "POST experiment_results",
        "preview": "POST preview_experiment_results",
        "calibrate": "POST calibrations",
        "delete": "DELETE experiment",
        "calibrations": "calibrations",
        "new_calibration": "POST calibrations",
        "calibration": "calibration",
        "delete_calibration": "DELETE calibration",
        "calibration_map": "calibration_result",
    },
    "file_judging:": {"requests": "run_requests", "responses": "POST run_responses"},
    "live:": {"overview": "live, live_alert", "panels": "live", "alert": "PUT live_alert"},
    "logs:": {
        "list": "logs",
        "new": "POST logs",
        "confirm": "POST logs",
        "from_serving": "POST log_from_serving",
        "detail": "log, log_evaluations, fits",
        "correct": "POST correct_log",
        "delete": "DELETE log",
        "evaluate": "POST evaluate_log",
        "evaluation": "log_evaluation",
        "evaluation_file": "log_evaluation_result",
        "delete_evaluation": "DELETE log_evaluation",
        "new_fit": "POST fit_log",
        "fit": "fit, fit_result",
        "delete_fit": "DELETE fit",
        "export": "export_served_decisions",
    },
    "nightly:": {
        "list": "schedules",
        "new": "POST schedules",
        "detail": "schedule, nights",
        "edit": "PATCH schedule",
        "pause": "POST pause_schedule, POST resume_schedule",
        "delete": "DELETE schedule",
        "run_now": "POST run_night",
        "night": "night",
        "retry": "POST retry_night",
    },
    "policies:": {
        "list": "policies",
        "new": "POST policies",
        "detail": "policy, conformance_checks, conformance_check",
        "export": "export_policy",
        "new_version": "POST policy_versions",
        "archive": "POST archive_policy",
        "unarchive": "POST unarchive_policy",
    },
    "privacy:": dict.fromkeys(("find", "erase", "confirm_state", "confirm_decision"), "DELETE served_user"),
    "promotion:": {
        "history": "promotions",
        **dict.fromkeys(("new", "promote", "from_trial"), "POST promotions"),
        "switch_run": "POST switch_run",
        "register_for_trial": "POST register_candidate",
        "detail": "promotion",
        "download": "decision_record",
        "roll_back": "POST rollback",
    },
    "remote:": {
        "new": "POST remote_policies, POST test_service",
        "new_version": "POST remote_versions",
        "credential": "PUT remote_credential",
    },
    "rollouts:": {
        "list": "model_evaluations",
        "new": "POST model_evaluations",
        "detail": "model_evaluation, model_evaluation_result, episodes",
        "episode": "episode",
        "retry": "POST ask_again",
        "delete": "DELETE model_evaluation",
    },
    "runs:": {
        "list": "runs",
        **dict.fromkeys(("new", "example"), "POST runs"),
        **dict.fromkeys(("detail", "provisional"), "run"),
        **dict.fromkeys(("notes", "pin", "unpin"), "PATCH run"),
        **dict.fromkeys(("users", "learning", "table"), "run_table"),
        **dict.fromkeys(("events", "story"), "events"),
        "again": "POST run_again",
        "compare": "run_comparison",
        "what_if": "POST what_if",
        "agreement": "agreement",
        "delete": "DELETE run",
        "report": "report",
        "download": "result",
        "events_csv": "events_csv",
        "events_parquet": "events_parquet",
    },
    "scenarios:": {
        "list": "scenarios",
        "detail": "scenario",
        "export": "export_scenario",
        "import": "POST import_scenario",
        "delete": "DELETE scenario",
        **dict.fromkeys(("new", "clone"), "POST scenarios"),
        **dict.fromkeys(("about", "backlog", "mix", "tasks", "rewards", "distribution"), "PUT scenario"),
        **dict.fromkeys(("persona", "feature", "action"), "PUT scenario"),
        **dict.fromkeys(("remove_persona", "remove_feature", "remove_action"), "PUT scenario"),
    },
    "serving:": {
        "users": "user_states",
        "user": "user_state",
        "reset": "POST reset_user_state",
        "log": "served_decisions",
        "decision": "served_decision",
    },
    "sweeps:": {
        "list": "sweeps",
        "new": "POST sweeps",
        "detail": "sweep, sweep_result",
        "confirm": "POST confirm_sweep",
        "csv": "sweep_csv",
        "delete": "DELETE sweep",
    },
    "training:": {
        "list": "trainings",
        "new": "POST trainings",
        "detail": "training",
        "download": "training_result",
        "delete": "DELETE training",
    },
    "trials:": {
        "list": "trials",
        "new": "POST trials",
        "detail": "trial",
        "share": "POST trial_share",
        "stop": "POST stop_trial",
    },
    "tuning:": {
        "list": "tunings",
        "new": "POST tunings",
        **dict.fromkeys(("detail", "progress"), "tuning"),
        "download": "tuning_result",
        "adopt": "POST adopt_tuning",
        "reject": "POST reject_tuning",
        "delete": "DELETE tuning",
    },
}
for _verb in ("cancel", "retry"):
    _kinds = "run training sweep tuning model_evaluation conformance_check experiment_job calibration"
    TWINS[f"jobs:{_verb}"] = ", ".join(
        f"POST {_verb}_{kind}" for kind in f"{_kinds} log log_evaluation fit".split()
    )

CONSOLE_ONLY = {
    "A token must not give a login or another token.": (
        "login logout sign_on sign_on_callback send_again password_change "
        "tokens:list tokens:new tokens:revoke"
    ),
    "It sums up other pages, or helps to fill in a form.": "home health:warning runs:sizing nightly:preview",
    "Scripts measure it with `oo-admin prune --dry-run`.": "runs:storage",
    "It already answers scripts.": "health:healthz",
}

BY_ROUTE = {
    prefix + name: [("GET " + each).split()[-2:] for each in twins.split(", ")]
    for prefix, group in TWINS.items()
    for name, twins in (group.items() if isinstance(group, dict) else [("", group)])
}


def test_each_route_of_the_console_has_a_twin_or_a_reason():
    pages = {
        name for name, route in ROUTES.items() if route.via == "session" and not name.startswith("admin")
    }
    assert sorted(pages) == sorted([*BY_ROUTE, *" ".join(CONSOLE_ONLY.values()).split()])


def test_each_route_of_the_api_is_the_twin_of_something():
    routes = {name.removeprefix("api:"): route for name, route in ROUTES.items() if name.startswith("api:")}
    operations = {(method.upper(), name) for name, route in routes.items() for method in route.methods}
    assert operations == {tuple(twin) for twins in BY_ROUTE.values() for twin in twins}


@pytest.mark.parametrize("name", BY_ROUTE)
def test_twins_need_the_same_role(name):
    """The walk over every route shows that each really needs what its line says."""
    page = ROUTES[name]
    for method, twin in BY_ROUTE[name]:
        needs = page.needs if method == "GET" else page.post or page.needs
        assert ROUTES[f"api:{twin}"].methods[method.lower()] == needs, (method, twin)
