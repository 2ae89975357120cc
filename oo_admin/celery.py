"""The Celery app. The database owns all state: a message only wakes a worker."""

import os
import sys
from typing import Any

from celery import Celery, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "oo_admin.settings")

# Seconds that a step past its deadline has to record its failure before its process is killed.
KILL_AFTER = 10


def _broker() -> dict[str, Any]:
    if settings.REDIS_URL:
        return {
            "broker_url": settings.REDIS_URL,
            "broker_transport_options": {
                # Without these a page that starts a run would hang for as long as Redis is away.
                "socket_timeout": 1,
                "socket_connect_timeout": 1,
                "max_retries": 0,
                "visibility_timeout": settings.OO_STEP_DEADLINE + 2 * KILL_AFTER,
            },
        }
    folder = str(settings.OO_HOME / "queue")
    return {
        "broker_transport": "oo_admin.broker:Transport",
        # A bare host name, since a URL's scheme would override the transport.
        "broker_url": "localhost",
        "broker_transport_options": {
            "data_folder_in": folder,
            "data_folder_out": folder,
            "polling_interval": 0.02,
        },
    }


def _create_app() -> Celery:
    # Celery puts the current folder first on the import path, where a user's files would shadow modules.
    import_path = list(sys.path)
    created = Celery("oo_admin")
    sys.path[:] = import_path
    return created


app = _create_app()
app.conf.update(
    **_broker(),
    broker_connection_retry_on_startup=True,
    task_acks_late=True,
    task_ignore_result=True,
    task_publish_retry=False,
    task_reject_on_worker_lost=True,
    task_soft_time_limit=settings.OO_STEP_DEADLINE,
    task_time_limit=settings.OO_STEP_DEADLINE + KILL_AFTER,
    timezone="UTC",
    # A step that is under way needs only the database, so it goes on when the broker is lost.
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_consumer="oo_admin.processes.consumer:PromptConsumer",
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=1,
)
app.autodiscover_tasks()


def _keep_django_logging(**kwargs: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


signals.setup_logging.connect(_keep_django_logging)
