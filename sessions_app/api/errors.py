"""One error shape for every route: `{"error": {"code", "message"}}`."""

import errno
import logging
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import Http404, JsonResponse
from rest_framework import exceptions, serializers

from runreel import errors
from runreel.schema.values import clean_text
from sessions_app.errors import too_large
from sessions_app.models import Session

logger = logging.getLogger(__name__)

_OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE)
_STATUSES = {errors.LimitExceeded: 413, errors.NotAllowed: 403, errors.Conflict: 409, errors.Unavailable: 503}


class Problem(serializers.Serializer):
    code = serializers.CharField()
    message = serializers.CharField()


def json_error(status: int, code: str, message: str, headers: dict[str, str] | None = None) -> JsonResponse:
    body = {"error": {"code": code, "message": clean_text(message)}}
    return JsonResponse(body, status=status, headers=headers, json_dumps_params={"ensure_ascii": False})


def error_response(error: Exception, context: Any) -> JsonResponse | None:
    if isinstance(error, OperationalError | InterfaceError):
        logger.warning("The database is unavailable: %s", error)
        error = errors.Unavailable("The database is unavailable. Send the request again.")
    elif isinstance(error, OSError) and error.errno in _OUT_OF_ROOM:
        logger.warning("A request failed for want of disk or of open files: %s", error)
        error = errors.Unavailable("The server is out of room. Send the request again.")
    elif isinstance(error, RequestDataTooBig):
        error = too_large("RUNREEL_MAX_FILE_BYTES")
    if isinstance(error, errors.RunreelError):
        status = _STATUSES.get(type(error), 400)
        return json_error(status, error.code, str(error), {"Retry-After": "2"} if status == 503 else None)
    if isinstance(error, Http404 | Session.DoesNotExist):
        return json_error(404, "not_found", str(error) or "Not found.")
    if isinstance(error, exceptions.APIException):
        headers = {"WWW-Authenticate": getattr(error, "auth_header", None), "Retry-After": getattr(error, "wait", None)}
        sent = {name: str(value) for name, value in headers.items() if value}
        return json_error(error.status_code, error.default_code, str(error.detail), sent)
    return None
