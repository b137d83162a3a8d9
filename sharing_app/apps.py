from django.apps import AppConfig
from django.db.models.signals import post_save
from django.utils.translation import gettext_lazy as _


class SharingConfig(AppConfig):
    name = "sharing_app"
    verbose_name = _("Sharing")

    def ready(self) -> None:
        from events_app.export.formats import EXPORTERS, Exporter
        from events_app.maintenance.scrub import scrubbed
        from sessions_app.models import Project
        from sessions_app.sessions import deleted, merged, retitled
        from sharing_app import gallery, html_export, links, merging, removal

        EXPORTERS["html"] = Exporter(_("One HTML file that plays offline"), "html", "text/html", html_export.write)
        post_save.connect(links.apply_project_settings, sender=Project)
        scrubbed.connect(removal.scrub_labels)
        deleted.connect(removal.end_links)
        merged.connect(merging.move_links)
        retitled.connect(gallery.relist)
