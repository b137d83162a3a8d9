from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import m2m_changed, post_delete, post_save, pre_save


class SessionsConfig(AppConfig):
    name = "sessions_app"
    verbose_name = "Runreel"

    def ready(self) -> None:
        from django.contrib.auth.models import User
        from django.contrib.auth.signals import user_logged_in

        from sessions_app.accounts import record_new_superuser
        from sessions_app.joining.invitations import withdraw_those_of_former_owners
        from sessions_app.login import forget_end
        from sessions_app.models import Membership
        from sessions_app.projects import revoke_keys_of_leavers

        post_save.connect(record_new_superuser, sender=User)
        user_logged_in.connect(forget_end)
        for end_with_access in (revoke_keys_of_leavers, withdraw_those_of_former_owners):
            for signal in (pre_save, post_save):
                signal.connect(end_with_access, sender=User)
            for signal in (pre_save, post_save, post_delete, m2m_changed):
                signal.connect(end_with_access, sender=Membership)


class TeamAdminConfig(admin_apps.AdminConfig):
    default_site = "sessions_app.site.TeamSite"
