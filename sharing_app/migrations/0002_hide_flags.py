from typing import Any

from django.db import migrations, models

import sharing_app.models

_FLAGS = ("secrets", "terminal", "files", "thinking", "images")


def gather(apps: Any, schema_editor: Any) -> None:
    links = apps.get_model("sharing_app", "ShareLink").objects
    columns = [f"hide_{flag}" for flag in _FLAGS]
    for chosen in list(links.values(*columns).distinct()):
        links.filter(**chosen).update(hide_flags=[flag for flag in _FLAGS if chosen[f"hide_{flag}"]])


def spread(apps: Any, schema_editor: Any) -> None:
    links = apps.get_model("sharing_app", "ShareLink").objects
    for link_id, flags in list(links.values_list("pk", "hide_flags")):
        links.filter(pk=link_id).update(**{f"hide_{flag}": flag in flags for flag in _FLAGS})


class Migration(migrations.Migration):
    dependencies = [("sharing_app", "0001_initial")]
    operations = [
        migrations.AddField(
            "sharelink", "hide_flags", models.JSONField(blank=True, default=sharing_app.models.default_flags)
        ),
        migrations.RunPython(gather, spread),
        *(migrations.RemoveField("sharelink", f"hide_{flag}") for flag in _FLAGS),
    ]
