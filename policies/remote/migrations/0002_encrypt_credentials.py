from typing import Any

from django.db import migrations

from oo_admin.encryption.columns import SecretField
from oo_admin.encryption.upgrade import encrypt_column


def encrypt_credentials(apps: Any, schema_editor: Any) -> None:
    encrypt_column(apps.get_model("remote", "Credential"), "authorization")


class Migration(migrations.Migration):
    dependencies = [("remote", "0001_credentials")]

    operations = [
        migrations.RunPython(encrypt_credentials),
        migrations.AlterField("credential", "authorization", SecretField()),
    ]
