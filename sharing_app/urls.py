from django.urls import path, re_path

from events_app.urls import reading_routes
from sharing_app import api, pages
from sharing_app.access import open_shared

urlpatterns = [
    path("api/session/<path:id>/share", api.SharingSettings.as_view()),
    path("api/session/<path:id>/share/rotate", api.Rotation.as_view()),
    path("api/session/<path:id>/links", api.LinkList.as_view()),
    path("api/session/<path:id>/links/<int:link>", api.LinkDetail.as_view()),
    path("api/session/<path:id>/links/<int:link>/rotate", api.Rotation.as_view()),
    *reading_routes("api/share", opener=open_shared, authentication_classes=[], permission_classes=[]),
    path("session/<path:id>/sharing", pages.sharing, name="sharing"),
    path("share/<path:id>", pages.share, name="share"),
    re_path(r"^explore/?$", pages.explore, name="explore"),
]
