import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError
from google.rpc.status_pb2 import Status
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from tests.runreel.otlp.spans import document, figures, model, post, said, span, tool, trace_id

PROTOBUF = "application/x-protobuf"


def test_gzipped_protobuf_with_one_bad_span_is_a_partial_success(creator):
    request = ExportTraceServiceRequest()
    spans = request.resource_spans.add().scope_spans.add().spans
    spans.add(trace_id=b"\xab" * 16, span_id=b"\xcd" * 8, name="good", start_time_unix_nano=1_750 * 10**15)
    spans.add(trace_id=b"\xab" * 16, name="bad", start_time_unix_nano=1)
    body = gzip.compress(request.SerializeToString())
    response = creator.send("POST", "/v1/traces", body, PROTOBUF, headers={"Content-Encoding": "gzip"})
    partial = ExportTraceServiceResponse.FromString(response.content).partial_success
    assert (response.status_code, response["Content-Type"], partial.rejected_spans) == (200, PROTOBUF, 1)
    assert "spanId" in partial.error_message
    assert [event["name"] for event in creator.events("ab" * 16, type="span")] == ["good"]


def test_errors_are_status_messages_in_the_encoding_of_the_request(creator, anonymous):
    response = creator.send("POST", "/v1/traces", b"\xff\xff", PROTOBUF)
    status = Status.FromString(response.content)
    assert (response.status_code, status.code) == (400, 3)
    assert "ExportTraceServiceRequest" in status.message
    response = anonymous.send("POST", "/v1/traces", document())
    assert (response.status_code, response.json()["code"]) == (401, 16)
    assert creator.send("POST", "/v1/traces", "x", "text/plain").status_code == 415
    assert creator.send("POST", "/v1/traces", {"resourceSpans": [3]}).status_code == 400


def test_too_many_spans_are_refused_and_a_passing_fault_can_be_retried(creator, settings, monkeypatch):
    def fail(*_, **__):
        raise OperationalError("locked")

    settings.RUNREEL_MAX_EVENTS_PER_REQUEST = 1
    assert creator.send("POST", "/v1/traces", document(span(1, 0, 0, 1), span(2, 1, 0, 1))).status_code == 413
    monkeypatch.setattr("events_app.ingest.traces.storing.store", fail)
    response = creator.send("POST", "/v1/traces", document(span(1, 0, 0, 1)))
    assert (response.status_code, response["Retry-After"], response.json()["code"]) == (503, "2", 14)


def test_secrets_are_masked_and_projects_stay_apart(creator, outsider):
    secret = "sk-ant-api03-" + "Zx9Qw7Er5Ty3" * 8
    post(creator, span(1, 0, 0, 1, tool("fetch", "c", secret, key=secret) | {"other": secret, "session.id": "run"}))
    post(outsider, span(2, 1, 0, 1, tool("fetch", "d")))
    assert secret not in json.dumps(creator.events())
    assert figures(creator, "run")[1] == figures(outsider, trace_id())[1] == 1


_WORDS = """role parts content type text tool_call tool_call_response tool_calls id name arguments function message
    user assistant tool chat execute_tool invoke_agent messages contents config image""".split()  # noqa: SIM905
_KEYS = """gen_ai.operation.name gen_ai.input.messages gen_ai.output.messages gen_ai.tool.name gen_ai.tool.call.id
    gen_ai.usage.input_tokens gen_ai.prompt.0 gen_ai.prompt.0.content gen_ai.completion.0.tool_calls.0.id session.id
    input.value gcp.vertex.agent.llm_request gen_ai.system_instructions gen_ai.agent.name""".split()  # noqa: SIM905
_ANYTHING = st.recursive(
    st.sampled_from([*_WORDS, None, True, -1, 2**70, float("nan"), "", "\0\ud83d"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_WORDS), inner, max_size=4),
    max_leaves=10,
)


@settings(max_examples=50, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(st.sampled_from(_KEYS), _ANYTHING, max_size=4),
    st.dictionaries(st.sampled_from([*span(1, 0, 0, 1), "events", "links"]), _ANYTHING, max_size=1),
    st.integers(1, 10**6),
)
def test_no_span_is_a_server_error(creator, attributes, fields, number):
    odd = span(number, number + 1, 0, 1, model([said("user", "hi")], said("assistant", "ho")) | attributes) | fields
    assert creator.send("POST", "/v1/traces", document(odd, span(number + 1, number, 0, 1))).status_code == 200


@pytest.mark.parametrize("depth", [120, 300, 5000])
def test_deep_nesting_is_no_server_error(creator, depth):
    nested = '{"arrayValue":{"values":[' * depth + "]}}" * depth
    body = json.dumps(document(span(1, 0, 0, 1, {"a": "X"}))).replace('{"stringValue": "X"}', nested)
    response = creator.send("POST", "/v1/traces", body)
    assert response.status_code == 413 or response.json()["partialSuccess"]["rejectedSpans"] == "1"


def test_parts_of_a_call_that_are_sent_at_once_count_once(server):
    def send(one):
        server.api.post("/v1/traces", json=document(one)).raise_for_status()

    call = model([said("user", "Hello")], said("assistant", "Hi"))
    traces = range(900, 910)
    nested = [span(depth + 1, depth, depth, 20 - depth, call, trace=trace) for trace in traces for depth in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(send, nested))
    stats = [server.api.get(f"/api/session/{trace_id(trace)}").json()["stats"] for trace in traces]
    assert {(each["modelCalls"], each["inputTokens"]) for each in stats} == {(1, 10)}
