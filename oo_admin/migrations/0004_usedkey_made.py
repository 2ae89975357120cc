from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("oo_admin", "0003_used_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="usedkey",
            name="made",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
    ]
