from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps


class SessionsConfig(AppConfig):
    name = "sessions_app"
    verbose_name = "Runreel"


class TeamAdminConfig(admin_apps.AdminConfig):
    default_site = "sessions_app.site.TeamSite"
