from typing import Any

from django.db import migrations, models

from oo_admin.encryption.columns import SecretField
from oo_admin.encryption.upgrade import encrypt_column


def encrypt_ping_urls(apps: Any, schema_editor: Any) -> None:
    encrypt_column(apps.get_model("nightly", "Schedule"), "ping_url")


class Migration(migrations.Migration):
    dependencies = [("nightly", "0004_history_rounds")]

    operations = [
        migrations.AlterField("schedule", "ping_url", models.TextField(blank=True)),
        migrations.RunPython(encrypt_ping_urls),
        migrations.AlterField("schedule", "ping_url", SecretField(blank=True)),
    ]
