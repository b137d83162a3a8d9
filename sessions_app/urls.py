from django.urls import path

from sessions_app import login_links
from sessions_app.api import audit, views
from sessions_app.joining import invitation_page, password_reset
from sessions_app.sso import views as sso

urlpatterns = [
    path("api/audit", audit.AuditLog.as_view()),
    path("api/sessions", views.SessionList.as_view()),
    path("invitation/<str:key>", invitation_page.page, name="invitation"),
    path("password-reset", password_reset.ask, name="password-reset"),
    path("password-reset/<str:uidb64>/<str:token>", password_reset.NewPassword.as_view(), name="password-reset-link"),
    # An external id may hold slashes, so this comes after the routes below a session.
    path("api/session/<path:id>", views.SessionDetail.as_view()),
    path("sso/start", sso.start, name="sso-start"),
    path("sso/callback", sso.callback, name="sso-callback"),
    path("sso/connect", sso.connect, name="sso-connect"),
    path("login-link", login_links.page, name="login-link"),
]
