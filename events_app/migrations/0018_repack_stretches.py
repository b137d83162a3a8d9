from typing import Any

from django.db import migrations


def drop_stretches(apps: Any, schema_editor: Any) -> None:
    """They were JSON. Upkeep packs them again."""
    apps.get_model("events_app", "PackedStretch").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("events_app", "0017_alerts")]

    operations = [migrations.RunPython(drop_stretches, drop_stretches)]
