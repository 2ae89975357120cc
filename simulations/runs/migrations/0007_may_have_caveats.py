from django.apps.registry import Apps
from django.db import migrations, models


def mark_runs_with_services(apps: Apps, schema_editor: object) -> None:
    runs = apps.get_model("runs", "Run").objects
    stored = runs.values_list("pk", "frozen_config__policies").iterator()
    for pk in [pk for pk, policies in stored if any(policy.get("remote") for policy in policies)]:
        runs.filter(pk=pk).update(may_have_caveats=True)


class Migration(migrations.Migration):
    dependencies = [("runs", "0006_history_rounds")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="may_have_caveats",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.RunPython(mark_runs_with_services, migrations.RunPython.noop),
    ]
