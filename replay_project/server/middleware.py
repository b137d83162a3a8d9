import time
from collections.abc import Callable

from csp.constants import SELF, UNSAFE_EVAL, UNSAFE_INLINE
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict

from replay_project.server.metrics import count_request
from runreel.schema.values import clean_text

requests_in_progress: set[HttpRequest] = set()


class FrontDoor:
    """Cleans query strings, counts requests, and gives the admin the looser script policy that its theme needs."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if "\0" in request.path_info:
            request.path_info = clean_text(request.path_info)
        if "%00" in (query := request.META.get("QUERY_STRING", "")):
            request.GET = QueryDict(query.replace("%00", clean_text("\0")))
        began = time.monotonic()
        requests_in_progress.add(request)
        try:
            response = self.get_response(request)
        finally:
            requests_in_progress.remove(request)
        count_request(request, response.status_code, time.monotonic() - began)
        if request.path_info.startswith("/admin/") and isinstance(response, HttpResponse):
            scripts = {"script-src": [SELF, UNSAFE_EVAL, UNSAFE_INLINE], "img-src": [SELF, "data:"]}
            response._csp_replace = scripts  # type: ignore[attr-defined]
        return response
