from django.apps.registry import Apps
from django.db import migrations


def add_first_schedule(apps: Apps, schema_editor: object) -> None:
    """Its next slot is left to the scheduler, so that nothing before the first start counts as missed."""
    apps.get_model("nightly", "Schedule").objects.create(name="nightly", n_users=500)


class Migration(migrations.Migration):
    dependencies = [("nightly", "0001_schedules_and_nights")]

    operations = [migrations.RunPython(add_first_schedule, migrations.RunPython.noop)]
