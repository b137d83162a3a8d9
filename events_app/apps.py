from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_delete


class EventsConfig(AppConfig):
    name = "events_app"
    verbose_name = "Recordings"

    def ready(self) -> None:
        from events_app.db.planner_statistics import set_planner_statistics
        from events_app.maintenance.deletion import clear_up_after
        from sessions_app.models import Session

        pre_delete.connect(clear_up_after, sender=Session)
        post_migrate.connect(set_planner_statistics, sender=self)
