from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("policies", "0002_fallback"),
        ("serving", "0005_declared_features"),
    ]

    operations = [
        migrations.AddField(
            model_name="decision",
            name="came_back",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="memory",
            field=models.JSONField(null=True),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(fields=["user_id", "id"], name="latest_by_user"),
        ),
    ]
