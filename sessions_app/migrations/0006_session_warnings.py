from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sessions_app", "0005_partial_costs"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="warnings",
            field=models.JSONField(default=list),
        ),
    ]
