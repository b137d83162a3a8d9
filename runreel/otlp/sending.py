"""Sends an OTLP/JSON document to an OTLP/HTTP receiver, as protobuf."""

import base64
import os
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

import httpx
from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans

from runreel.errors import InvalidInput, RunreelError, Unavailable
from runreel.otlp.protobuf import CONTENT_TYPE
from runreel.otlp.spans import resources_in
from runreel.schema.values import Json, Record, as_count, as_dict, as_records, as_text, one_line, parse, unpacked

_BATCH_SPANS = 500
# Under the 4 MiB that many receivers allow.
_BATCH_BYTES = 3 * 2**20
_RETRIED = (429, 502, 503, 504)
_WAITS = (0.5, 1, 2, 4, 8)
_LONGEST_WAIT = 60


def send(document: bytes, endpoint: str, headers: dict[str, str]) -> int:
    """Returns the number of spans sent. An endpoint with no path gets `/v1/traces`."""
    sent = 0
    try:
        address = urlsplit(endpoint)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise ValueError("it must begin with http:// or https://")
        url = httpx.URL(endpoint if address.path.strip("/") else address._replace(path="/v1/traces").geturl())
        all_headers = httpx.Headers(headers)
    except (ValueError, httpx.InvalidURL) as error:
        raise InvalidInput(f"The endpoint or a header is not usable: {error}.") from None
    all_headers["Content-Type"] = CONTENT_TYPE
    with httpx.Client(headers=all_headers, timeout=60) as client:
        for body, count in _batches(document):
            _check(_post(client, url, body), sent)
            sent += count
    return sent


def langfuse_preset() -> tuple[str, dict[str, str]]:
    public, secret = os.environ.get("LANGFUSE_PUBLIC_KEY"), os.environ.get("LANGFUSE_SECRET_KEY")
    host = os.environ.get("LANGFUSE_BASE_URL") or os.environ.get("LANGFUSE_HOST")
    # No default host: a run must not go to a cloud that nobody named.
    if not (host and public and secret):
        raise InvalidInput("Set LANGFUSE_BASE_URL (or LANGFUSE_HOST), LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY.")
    login = base64.b64encode(f"{public}:{secret}".encode()).decode()
    headers = {"Authorization": f"Basic {login}", "x-langfuse-ingestion-version": "4"}
    return f"{host.rstrip('/')}/api/public/otel/v1/traces", headers


def _batches(document: bytes) -> Iterator[tuple[bytes, int]]:
    groups = resources_in(parse(document))
    if groups is None:
        raise InvalidInput("The document is not OTLP/JSON: it has no `resourceSpans`.")
    for group in map(_as_message, as_records(groups)):
        for scope in group.scope_spans:
            start = size = 0
            for end, span in enumerate(scope.spans, 1):
                size += span.ByteSize()
                is_full = end == len(scope.spans) or end - start == _BATCH_SPANS
                if is_full or size + scope.spans[end].ByteSize() > _BATCH_BYTES:
                    request = ExportTraceServiceRequest()
                    batch = request.resource_spans.add(resource=group.resource)
                    batch.scope_spans.add(scope=scope.scope, spans=scope.spans[start:end])
                    yield request.SerializeToString(), end - start
                    start, size = end, 0


def _as_message(group: Record) -> ResourceSpans:
    try:
        for scope in as_records(group.get("scopeSpans")):
            for span in as_records(scope.get("spans")):
                for holder in (span, *as_records(span.get("links"))):
                    # Protobuf would read the hex as base64, and say nothing.
                    for name in holder.keys() & {"traceId", "spanId", "parentSpanId"}:
                        holder[name] = base64.b64encode(bytes.fromhex(holder[name])).decode()
        return ParseDict(group, ResourceSpans(), ignore_unknown_fields=True)
    except (ParseError, TypeError, ValueError) as error:
        raise InvalidInput(f"The document is not valid OTLP/JSON: {one_line(str(error), 200)}") from None


def _post(client: httpx.Client, url: httpx.URL, body: bytes) -> httpx.Response:
    for wait in (*_WAITS, None):
        asked = None
        try:
            response = client.post(url, content=body)
        except httpx.LocalProtocolError:
            raise InvalidInput("A header holds a character that HTTP does not allow.") from None
        except httpx.RequestError as error:
            fault = str(error) or type(error).__name__
        else:
            if response.status_code not in _RETRIED:
                return response
            fault, asked = f"HTTP {response.status_code}", as_count(response.headers.get("Retry-After"))
        if wait is not None:
            time.sleep(wait if asked is None else min(asked, _LONGEST_WAIT))
    raise Unavailable(f"{url.host} did not take the spans in {len(_WAITS) + 1} tries: {fault}.")


def _check(response: httpx.Response, sent_before: int) -> None:
    earlier = f" {sent_before} spans had been sent before." if sent_before else ""
    if not response.is_success:
        words = one_line("".join(each if each.isprintable() else " " for each in response.text[:2000]), 300)
        raise RunreelError(f"The receiver answered HTTP {response.status_code}: {words}{earlier}")
    if "html" in response.headers.get("Content-Type", "") and response.content:
        raise RunreelError("The endpoint answered with a web page, so it is not an OTLP receiver.")
    rejected, reason = _rejections(response)
    if rejected:
        raise RunreelError(f"The receiver rejected {rejected} spans: {one_line(as_text(reason), 300)}{earlier}")


def _rejections(response: httpx.Response) -> tuple[int | None, Json]:
    if "json" in response.headers.get("Content-Type", ""):
        partial = as_dict(as_dict(unpacked(response.text)).get("partialSuccess"))
        return as_count(partial.get("rejectedSpans")), partial.get("errorMessage")
    try:
        reply = ExportTraceServiceResponse.FromString(response.content).partial_success
    except DecodeError:
        return None, None
    return reply.rejected_spans, reply.error_message
