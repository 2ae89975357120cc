import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("nightly", "0006_erase_plain_secrets"),
        ("training", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="night",
            name="not_retrained",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="night",
            name="training",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="night",
                to="training.training",
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="retrained",
            field=models.CharField(blank=True, db_default="", default="", max_length=60),
        ),
    ]
