import logging
import time
from collections.abc import Callable

from csp.constants import HEADER, SELF, UNSAFE_EVAL, UNSAFE_INLINE
from csp.middleware import CSPMiddleware
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from replay_project.server.metrics import count_request
from runreel.errors import Unavailable
from runreel.schema.values import clean_text

logger = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponseBase]

requests_in_progress: set[HttpRequest] = set()


def count_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        began = time.monotonic()
        requests_in_progress.add(request)
        try:
            response = get_response(request)
        finally:
            requests_in_progress.remove(request)
        count_request(request, response.status_code, time.monotonic() - began)
        return response

    return middleware


def replace_nul(get_response: View) -> View:
    """PostgreSQL refuses a query that holds one."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if "\0" in request.path_info:
            request.path_info = clean_text(request.path_info)
        if "%00" in (query := request.META.get("QUERY_STRING", "")):
            request.GET = QueryDict(query.replace("%00", clean_text("\0")))
        return get_response(request)

    return middleware


class ContentSecurityPolicy(CSPMiddleware):
    """JSON may load nothing. Building the pages' policy for it would be a tenth of a small request's work."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if response.get("Content-Type") != "application/json":
            return super().process_response(request, response)
        response.setdefault(HEADER, "default-src 'none'; frame-ancestors 'none'")
        return response


def allow_admin_scripts(get_response: View) -> View:
    """The admin's theme needs a looser script policy than our own pages."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if request.path_info.startswith("/admin/") and isinstance(response, HttpResponse):
            scripts = {"script-src": [SELF, UNSAFE_EVAL, UNSAFE_INLINE], "img-src": [SELF, "data:"]}
            response._csp_replace = scripts  # type: ignore[attr-defined]
        return response

    return middleware


class UnavailablePage(MiddlewareMixin):
    """A page answers a passing fault as the API does, with a 503, and loads itself again."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            logger.warning("The database is unavailable: %s", error)
            error = Unavailable("The database is unavailable.")
        if not isinstance(error, Unavailable):
            return None
        headers = {"Retry-After": "2"} | ({"Refresh": "3"} if request.method == "GET" else {})
        return HttpResponse(render_to_string("503.html", {"cause": str(error)}), status=503, headers=headers)
