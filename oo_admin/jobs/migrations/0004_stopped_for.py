from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_waiting")]

    operations = [migrations.AddField("job", "stopped_for", models.DurationField(null=True))]
