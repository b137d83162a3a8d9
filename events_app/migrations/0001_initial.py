import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("sessions_app", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("digest", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("size", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="SessionTally",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="sessions_app.session",
                    ),
                ),
                ("counts", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Citation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                ("seq", models.IntegerField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["session", "digest"], name="citation_digest")],
            },
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.IntegerField()),
                ("row", models.BigIntegerField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["session", "row"], name="comment_row")],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("seq", models.IntegerField()),
                ("type", models.CharField(max_length=128)),
                ("timestamp", models.BigIntegerField()),
                ("sender", models.CharField(blank=True, max_length=16)),
                ("key", models.BigIntegerField()),
                ("digest", models.BigIntegerField()),
                ("row", models.BigIntegerField()),
                ("lane", models.BigIntegerField()),
                ("kind", models.CharField(max_length=16)),
                ("phase", models.CharField(blank=True, max_length=8)),
                ("folded", models.BooleanField()),
                ("payload", models.JSONField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["session", "timestamp", "seq", "row", "lane", "kind", "phase", "folded"],
                        name="event_replay",
                    ),
                    models.Index(fields=["session", "key"], name="event_key"),
                    models.Index(fields=["session", "row"], name="event_row"),
                    models.Index(condition=models.Q(("kind", "status")), fields=["key"], name="event_status_key"),
                ],
                "constraints": [models.UniqueConstraint(fields=("session", "seq"), name="one_seq")],
            },
        ),
        migrations.CreateModel(
            name="Holding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("content_type", models.CharField(max_length=150)),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="holdings", to="events_app.blob"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("session", "blob"), name="one_holding")],
            },
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("row", models.BigIntegerField()),
                ("key", models.BigIntegerField()),
                ("kind", models.CharField(max_length=16)),
                ("seq", models.IntegerField()),
                ("started", models.BigIntegerField()),
                ("name", models.CharField(max_length=128)),
                ("status", models.CharField(max_length=8)),
                ("has_start", models.BooleanField()),
                ("lane", models.BigIntegerField()),
                ("end_seq", models.IntegerField(null=True)),
                ("ended", models.BigIntegerField(null=True)),
                ("reported_ms", models.BigIntegerField(null=True)),
                ("duration_ms", models.BigIntegerField(null=True)),
                ("input_tokens", models.BigIntegerField(null=True)),
                ("output_tokens", models.BigIntegerField(null=True)),
                ("cache_read_tokens", models.BigIntegerField(null=True)),
                ("cache_write_tokens", models.BigIntegerField(null=True)),
                ("cost", models.FloatField(null=True)),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["session", "key"], name="modelcall_key"),
                    models.Index(
                        condition=models.Q(("status", "running")), fields=["session"], name="modelcall_running"
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("session", "row"), name="one_modelcall_row")],
            },
        ),
        migrations.CreateModel(
            name="ModelMessage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.IntegerField()),
                ("digest", models.BigIntegerField()),
                ("body", models.JSONField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["session", "digest"], name="message_digest")],
                "constraints": [models.UniqueConstraint(fields=("session", "number"), name="one_message_number")],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("row", models.BigIntegerField()),
                ("key", models.BigIntegerField()),
                ("kind", models.CharField(max_length=16)),
                ("seq", models.IntegerField()),
                ("started", models.BigIntegerField()),
                ("name", models.CharField(max_length=128)),
                ("status", models.CharField(max_length=8)),
                ("has_start", models.BooleanField()),
                ("lane", models.BigIntegerField()),
                ("end_seq", models.IntegerField(null=True)),
                ("ended", models.BigIntegerField(null=True)),
                ("reported_ms", models.BigIntegerField(null=True)),
                ("duration_ms", models.BigIntegerField(null=True)),
                ("input_digest", models.BigIntegerField()),
                ("output_digest", models.BigIntegerField()),
                ("streamed_sum", models.BigIntegerField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.session",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["session", "key"], name="step_key"),
                    models.Index(condition=models.Q(("status", "running")), fields=["session"], name="step_running"),
                ],
                "constraints": [models.UniqueConstraint(fields=("session", "row"), name="one_step_row")],
            },
        ),
        migrations.CreateModel(
            name="ToolDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.IntegerField()),
                ("name", models.CharField(max_length=128)),
                ("bucket", models.IntegerField()),
                ("failed", models.BooleanField()),
                ("calls", models.BigIntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sessions_app.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "day", "name", "bucket", "failed"), name="one_tool_day")
                ],
            },
        ),
    ]
