from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.db.models.signals import post_migrate

from policies.algorithms.catalog import BUILT_IN

FIRST_ACTIVE = "egreedy-v1"


class PoliciesConfig(AppConfig):
    name = "policies"

    def ready(self) -> None:
        post_migrate.connect(ensure_built_ins, sender=self)


def ensure_built_ins(apps: Apps = installed_apps, **_: Any) -> None:
    """Store whichever are missing, and change none. Unlike a data migration, this also follows a flush."""
    try:
        versions = apps.get_model("policies", "PolicyVersion").objects
        active = apps.get_model("policies", "ActivePolicy").objects
    except LookupError:
        return
    versions.bulk_create(
        [
            versions.model(name=name, family=name, definition=spec.model_dump(mode="json"))
            for name, spec in BUILT_IN.items()
        ],
        ignore_conflicts=True,
    )
    active.get_or_create(defaults={"version": versions.get(name=FIRST_ACTIVE)})


def built_ins_are_stored() -> bool:
    stored = installed_apps.get_model("policies", "PolicyVersion").objects.filter(name__in=BUILT_IN)
    active = installed_apps.get_model("policies", "ActivePolicy").objects
    return bool(stored.count() == len(BUILT_IN) and active.exists())
