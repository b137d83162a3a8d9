import os
from pathlib import Path

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "replay_project.settings")


def _application() -> object:
    django.setup(set_prefix=False)

    # These import models, so Django must be set up first.
    from channels.routing import ProtocolTypeRouter, URLRouter
    from channels.security.websocket import WebsocketDenier
    from channels.sessions import CookieMiddleware
    from django.apps import apps
    from django.conf import settings
    from django.urls import path, re_path
    from servestatic import ServeStaticASGI

    from events_app.api.socket import SessionSocket
    from replay_project.server.handler import Handler
    from replay_project.server.pools import with_socket_pools
    from sharing_app.socket import ShareSocket

    http = ServeStaticASGI(Handler(), max_age=60)
    for folder in (*(Path(app.path) / "static" for app in apps.get_app_configs()), *settings.STATICFILES_DIRS):
        if folder.is_dir():
            http.add_files(folder, prefix=settings.STATIC_URL)
    sockets = [
        path("ws/session/<path:id>", SessionSocket.as_asgi()),
        path("ws/share/<path:id>", ShareSocket.as_asgi()),
        re_path("", WebsocketDenier.as_asgi()),
    ]
    return ProtocolTypeRouter({"http": http, "websocket": with_socket_pools(CookieMiddleware(URLRouter(sockets)))})


application = _application()
