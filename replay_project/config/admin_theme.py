"""The admin's look and navigation (django-unfold)."""

from typing import Any

from django.urls import reverse_lazy
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy as _

_INDIGO = {50: 97, 100: 93, 200: 87, 300: 79, 400: 68, 500: 58, 600: 51, 700: 45, 800: 39, 900: 34, 950: 25}


def _asset(name: str) -> Any:
    return lambda request: import_string("events_app.rendering.filters.asset")(name)


def _item(title: Any, icon: str, route: str, **options: Any) -> dict[str, Any]:
    return {"title": title, "icon": icon, "link": reverse_lazy(route), **options}


def _has_some(projects: str) -> Any:
    """For an item that is of use only with a role in some project. `projects` is a function of `access`."""

    def permission(request: Any) -> bool:
        from sessions_app import access

        return request.user.is_superuser or getattr(access, projects)(access.caller_of(request)).exists()

    return permission


def _is_on_sessions(request: Any) -> bool:
    return "/session/" in request.path and not request.path.endswith(("/search/", "/upload/"))


UNFOLD = {
    "DASHBOARD_CALLBACK": "events_app.pages.dashboard.dashboard",
    "SITE_TITLE": "Runreel",
    "SITE_HEADER": "Runreel",
    "SITE_URL": None,
    "SITE_ICON": "/static/icon.svg",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/icon.svg"}],
    "SHOW_VIEW_ON_SITE": False,
    "SHOW_HISTORY": False,
    "STYLES": [_asset("admin.css"), _asset("insight.css")],
    "SCRIPTS": [_asset("site.js"), _asset("admin.js")],
    "COLORS": {
        "primary": {
            str(shade): f"oklch({lightness}% {min(0.22, (100 - lightness) / 200)} 277)"
            for shade, lightness in _INDIGO.items()
        }
    },
    "SIDEBAR": {
        "navigation": [
            {
                "items": [
                    _item(_("Dashboard"), "monitoring", "admin:index"),
                    _item(_("Sessions"), "movie", "admin:sessions_app_session_changelist", active=_is_on_sessions),
                    _item(_("Failures"), "bug_report", "failures"),
                    _item(_("Search"), "search", "admin:session_search"),
                    _item(
                        _("Import logs"), "upload", "admin:session_upload", permission=_has_some("writable_projects")
                    ),
                ]
            },
            {
                "title": _("Sharing"),
                "separator": True,
                "items": [
                    _item(
                        _("Live links"),
                        "link",
                        "admin:sharing_app_sharelink_changelist",
                        permission=_has_some("shareable_projects"),
                    ),
                    _item(_("Sharing changes"), "history", "admin:sharing_app_sharingchange_changelist"),
                    _item(_("Public gallery"), "public", "explore"),
                ],
            },
            {
                "title": _("Set up"),
                "separator": True,
                "items": [
                    _item(_("Projects"), "folder", "admin:sessions_app_project_changelist"),
                    _item(
                        _("Invitations"),
                        "person_add",
                        "admin:sessions_app_invitation_changelist",
                        permission=_has_some("owned_projects"),
                    ),
                    _item(
                        _("Alerts"),
                        "notifications",
                        "admin:events_app_alert_changelist",
                        permission=_has_some("owned_projects"),
                    ),
                    _item(_("API keys"), "key", "admin:sessions_app_apikey_changelist"),
                    _item(
                        _("Audit log"),
                        "policy",
                        "admin:sessions_app_auditentry_changelist",
                        permission=_has_some("owned_projects"),
                    ),
                    _item(_("Users"), "group", "admin:auth_user_changelist", permission=lambda r: r.user.is_superuser),
                    _item(
                        _("Model prices"),
                        "sell",
                        "admin:events_app_modelprice_changelist",
                        permission=lambda r: r.user.is_superuser,
                    ),
                    _item(_("API reference"), "code", "api-docs"),
                ],
            },
        ]
    },
}
