from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("events_app", "0005_index_as_read"),
    ]

    operations = [
        migrations.CreateModel(
            name="WriteProbe",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("padding", models.BinaryField()),
            ],
        ),
    ]
