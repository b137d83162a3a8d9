"""A request as the proxy reads it, and the two things that can be done with one."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from runreel.errors import InvalidInput
from runreel.messages.replies import Request
from runreel.proxy.bodies import Decompressor, json_in
from runreel.proxy.routes import ANTHROPIC, GEMINI, Route
from runreel.schema.values import Record, as_dict, dump_ascii

_GOOGLE_STATUSES = {400: "INVALID_ARGUMENT", 403: "PERMISSION_DENIED", 404: "NOT_FOUND"}


@dataclass
class Call:
    route: Route
    # Whose base URL it came to.
    vendor: str
    method: str
    # As the upstream knows it.
    path: str
    query: str = ""
    # Names are in lower case.
    headers: Mapping[str, str] = field(default_factory=dict)
    # As sent. Empty for a route that is not recorded.
    content: bytes = b""
    # Why `body` is empty, if it could not be read.
    problem: str = ""

    @cached_property
    def body(self) -> Record:
        try:
            data = Decompressor(self.headers.get("content-encoding", "")).take(self.content)
            return as_dict(json_in(data)) if self.content else {}
        except InvalidInput as error:
            self.problem = str(error)
            return {}

    @cached_property
    def request(self) -> Request:
        return self.route.read_request(self.path, self.body)

    @property
    def model(self) -> str:
        return self.request.model

    @property
    def streams(self) -> bool:
        return self.body.get("stream") is True or self.path.endswith(":streamGenerateContent")


@dataclass
class Serve:
    """A ready reply. `fields` go on the call's records."""

    body: bytes | Iterable[bytes]
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=lambda: {"content-type": "application/json"})
    fields: Record = field(default_factory=dict)


@dataclass
class Forward:
    """`body` and `headers` go upstream in place of the client's. The log keeps the client's."""

    body: Record | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    fields: Record = field(default_factory=dict)


Responder = Callable[[Call], Serve | Forward]


def refusal(call: Call, message: str, status: int = 400) -> Serve:
    """An error in the provider's own shape, which its SDK shows. Agents do not retry a 400."""
    vendor = call.route.api.partition(".")[0] or call.vendor
    kind = "invalid_request_error" if status < 500 else "api_error"
    body: Record = {"error": {"message": message, "type": kind, "param": None, "code": None}}
    if vendor == ANTHROPIC:
        body = {"type": "error", "error": {"type": kind, "message": message}}
    elif vendor == GEMINI:
        body = {"error": {"code": status, "message": message, "status": _GOOGLE_STATUSES.get(status, "UNAVAILABLE")}}
    return Serve(dump_ascii(body), status)
