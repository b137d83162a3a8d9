from typing import Any

import django.core.validators
from django.db import migrations, models


def mark_unpriced_calls(apps: Any, schema_editor: Any) -> None:
    calls = apps.get_model("events_app", "ModelCall").objects
    calls.filter(cost=None).exclude(status__in=["running", "error"]).update(cost_partial=True)
    partial = calls.filter(cost_partial=True).order_by().values("session")
    count = partial.filter(session=models.OuterRef("pk")).annotate(count=models.Count("*")).values("count")
    sessions = apps.get_model("sessions_app", "Session")._base_manager
    sessions.filter(pk__in=partial).update(partial_costs=models.Subquery(count))


class Migration(migrations.Migration):
    dependencies = [
        ("events_app", "0008_retractions_and_merging"),
        ("sessions_app", "0005_partial_costs"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelPrice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "model",
                    models.CharField(
                        help_text="Its name as calls give it. End it with * to match every name that begins so.",
                        max_length=128,
                        unique=True,
                        verbose_name="Model",
                    ),
                ),
                (
                    "input",
                    models.DecimalField(
                        decimal_places=6,
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="Input",
                    ),
                ),
                (
                    "output",
                    models.DecimalField(
                        decimal_places=6,
                        max_digits=12,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="Output",
                    ),
                ),
                (
                    "cache_read",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="Read from cache",
                    ),
                ),
                (
                    "cache_write",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="Written to cache",
                    ),
                ),
            ],
            options={
                "verbose_name": "model price",
                "verbose_name_plural": "model prices",
            },
        ),
        migrations.CreateModel(
            name="Repricing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=128)),
                ("done_up_to", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="modelcall",
            name="cost_partial",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="provider",
            field=models.CharField(default="", max_length=128),
        ),
        migrations.AddField(
            model_name="modelcall",
            name="usage_details",
            field=models.TextField(default=""),
        ),
        migrations.RunPython(mark_unpriced_calls, migrations.RunPython.noop),
    ]
