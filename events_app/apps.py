from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_delete


class EventsConfig(AppConfig):
    name = "events_app"
    verbose_name = "Runreel"

    def ready(self) -> None:
        from events_app.alerts import signals as alert_signals
        from events_app.db.planner_statistics import set_planner_statistics
        from events_app.ingest import scores
        from events_app.maintenance import deletion
        from sessions_app import sessions
        from sessions_app.models import Session

        alert_signals.connect()
        sessions.deleted.connect(deletion.withdraw)
        sessions.purging.connect(deletion.remove_rows)
        sessions.merged.connect(scores.follow_merge)
        pre_delete.connect(deletion.before_row_is_deleted, sender=Session)
        post_migrate.connect(set_planner_statistics, sender=self)
