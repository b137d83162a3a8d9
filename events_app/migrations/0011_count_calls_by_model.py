from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from django.db import migrations
from django.db.models import Count

_MOST_MODELS = 100


def count_calls_by_model(apps: Any, schema_editor: Any) -> None:
    sessions = apps.get_model("sessions_app", "Session")._base_manager
    calls = apps.get_model("events_app", "ModelCall").objects.exclude(name="")
    counts = calls.values_list("session", "name").annotate(calls=Count("pk")).order_by("session", "-calls")
    for session, rows in groupby(counts, itemgetter(0)):
        by_model = {name: count for _, name, count in islice(rows, _MOST_MODELS)}
        sessions.filter(pk=session).update(calls_by_model=by_model)


class Migration(migrations.Migration):
    dependencies = [("events_app", "0010_headings"), ("sessions_app", "0009_agents_models_and_labels")]

    operations = [migrations.RunPython(count_calls_by_model, migrations.RunPython.noop)]
