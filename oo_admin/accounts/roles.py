"""The roles. Each is a Django group, with its own permissions and those of the roles before it."""

from typing import Any

from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission, User
from django.db import transaction

ROLES: dict[str, list[str]] = {
    # Reading takes no permission, only staff status.
    "viewer": [],
    "analyst": [
        "alerts.change_delivery",
        "conformance.add_conformancecheck",
        "conformance.delete_conformancecheck",
        "experiments.add_calibration",
        "experiments.add_experiment",
        "experiments.change_experiment",
        "experiments.delete_calibration",
        "experiments.delete_experiment",
        "jobs.change_job",
        "logs.add_logevaluation",
        "logs.add_storedlog",
        "logs.delete_logevaluation",
        "logs.delete_storedlog",
        "nightly.add_night",
        "rollouts.add_evaluation",
        "rollouts.delete_evaluation",
        "runs.add_run",
        "runs.change_run",
        "runs.delete_run",
        "serving.add_decision",
        "sweeps.add_sweep",
        "sweeps.delete_sweep",
        "tuning.add_tuning",
        "tuning.delete_tuning",
    ],
    "maintainer": [
        "alerts.add_recipient",
        "alerts.change_recipient",
        "alerts.delete_recipient",
        "live.change_silencealert",
        "logs.delete_scenariofit",
        "nightly.add_schedule",
        "nightly.change_schedule",
        "nightly.delete_schedule",
        "policies.add_policyversion",
        "policies.change_policyversion",
        "promotion.add_promotion",
        "scenarios.add_storedscenario",
        "scenarios.change_storedscenario",
        "scenarios.delete_storedscenario",
        "serving.add_trial",
        "serving.change_trial",
        "serving.change_userstate",
        "serving.delete_userstate",
        "training.add_training",
        "training.delete_training",
        "tuning.change_tuning",
    ],
}


def role_of(user: User) -> str:
    held = {group.name for group in user.groups.all()}
    return next((role for role in reversed(ROLES) if role in held), "viewer")


def set_role(user: User, role: str) -> None:
    user.groups.set([Group.objects.get(name=role)])


@transaction.atomic
def sync_roles() -> None:
    """Make the groups match `ROLES`. It is also a chore, since the table can change with no migration."""
    rows = Permission.objects.values_list("content_type__app_label", "codename", "pk")
    stored = {f"{app}.{codename}": pk for app, codename, pk in rows}
    granted: list[int] = []
    for role, permissions in ROLES.items():
        # After a partial `migrate`, some do not exist yet.
        granted += [stored[name] for name in permissions if name in stored]
        Group.objects.get_or_create(name=role)[0].permissions.set(granted)


def sync_after_migrate(apps: Apps = installed_apps, **_: Any) -> None:
    try:
        apps.get_model("auth", "Group")
    except LookupError:
        return
    # Django creates each app's permissions on this same signal, some of them later than now.
    for label in {name.split(".")[0] for permissions in ROLES.values() for name in permissions}:
        create_permissions(installed_apps.get_app_config(label), verbosity=0, apps=apps)
    sync_roles()


def roles_are_stored() -> bool:
    rows = Group.objects.values_list("name", "permissions__content_type__app_label", "permissions__codename")
    held = {(role, f"{app}.{codename}") for role, app, codename in rows}
    return all((role, name) in held for role, permissions in ROLES.items() for name in permissions)
