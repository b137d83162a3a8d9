from typing import Any

from django.db import migrations

from runreel.analysis import clips


def narrow_clips(apps: Any, schema_editor: Any) -> None:
    """A clip was a stretch of time. Of that stretch, it keeps the events of the steps that were chosen."""
    links = apps.get_model("sharing_app", "ShareLink").objects
    for link in [link for link in links.all() if link.clip]:
        start, end = map(tuple, link.clip)
        stored = apps.get_model("events_app", "Event").objects.filter(session=link.session_id)
        columns = stored.filter(timestamp__range=(start[0], end[0])).values_list(
            "timestamp", "seq", "row", "lane", "kind"
        )
        events = [clips.Placed((time, seq), *place) for time, seq, *place in columns if start <= (time, seq) <= end]
        # Late events can have renumbered the steps, so they are counted from the start of the stretch.
        calls = apps.get_model("events_app", "Step").objects.filter(session=link.session_id).order_by("started", "seq")
        rows = {event.row for event in events}
        first_row = min(events).row if events else None
        steps = [
            clips.Step((time, seq), row, lane)
            for time, seq, row, lane in calls.values_list("started", "seq", "row", "lane")
            if row in rows and ((time, seq) >= start or row == first_row)
        ]
        kept = clips.events_of(steps, 1, link.last_step - link.first_step + 1, events) if steps else []
        clip = clips.clip_of(kept) if kept else clips.Clip(start, start, ())
        links.filter(pk=link.pk).update(clip=clip._asdict())


def drop_clips(apps: Any, schema_editor: Any) -> None:
    """As stretches of time they would show more."""
    links = apps.get_model("sharing_app", "ShareLink").objects
    links.filter(pk__in=[link.pk for link in links.all() if link.clip]).delete()


class Migration(migrations.Migration):
    dependencies = [("sharing_app", "0002_hide_flags"), ("events_app", "0003_name_id_hash")]
    operations = [migrations.RunPython(narrow_clips, drop_clips)]
