from django.urls import path

from sessions_app.api import audit, views

urlpatterns = [
    path("api/audit", audit.AuditLog.as_view()),
    path("api/sessions", views.SessionList.as_view()),
    # An external id may hold slashes, so this comes after the routes below a session.
    path("api/session/<path:id>", views.SessionDetail.as_view()),
]
