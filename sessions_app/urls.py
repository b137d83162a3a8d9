from django.urls import path

from sessions_app import login_links
from sessions_app.api import audit, views
from sessions_app.sso import views as sso

urlpatterns = [
    path("api/audit", audit.AuditLog.as_view()),
    path("api/sessions", views.SessionList.as_view()),
    # An external id may hold slashes, so this comes after the routes below a session.
    path("api/session/<path:id>", views.SessionDetail.as_view()),
    path("sso/start", sso.start, name="sso-start"),
    path("sso/callback", sso.callback, name="sso-callback"),
    path("sso/connect", sso.connect, name="sso-connect"),
    path("login-link", login_links.page, name="login-link"),
]
