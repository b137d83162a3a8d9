import json
import random

import pytest
from google.rpc.status_pb2 import Status
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor, SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.runreel.otlp.log_records import logs, post_logs, record, warning_codes
from tests.runreel.otlp.spans import agent, chats, figures, model, post, said, span, trace_id, usage

WHOLE_CALL = "gen_ai.client.inference.operation.details"
CALL = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m", "gen_ai.request.seed": 7, **usage(10, 2)}
ASKED = {"tool_calls": [{"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"at": 1}'}}]}
OPENING = [("gen_ai.system.message", {"content": "Be brief."}), ("gen_ai.user.message", {"content": "Rain?"})]
FIRST = [*OPENING, ("gen_ai.choice", {"index": 0, "message": ASKED})]
SECOND = [
    *OPENING,
    ("gen_ai.assistant.message", ASKED),
    ("gen_ai.tool.message", {"id": "c1", "content": "Wet"}),
    ("gen_ai.choice", {"index": 0, "message": {"content": "Yes."}}),
]
SPANS = [span(1, 0, 0, 300, agent("a") | {"session.id": "run"}), span(2, 1, 10, 100, CALL), span(3, 1, 110, 200, CALL)]


def records_of(events, start, number):
    return [record(start + at, name, body, span=number) for at, (name, body) in enumerate(events, 1)]


RECORDS = records_of(FIRST, 10, 2) + records_of(SECOND, 110, 3)


def resumed(person, session):
    messages = person.read(f"/api/session/{session}/messages")["messages"]
    return [(message["role"], message.get("content")) for message in messages]


CONVERSATION = [("system", "Be brief."), ("user", "Rain?"), ("assistant", None), ("tool", "Wet"), ("assistant", "Yes.")]


@pytest.mark.parametrize("order", ["spans first", "logs first", *range(4)])
def test_logs_and_spans_give_one_call_however_they_come(creator, order):
    requests = [(post, SPANS), (post_logs, RECORDS)]
    if order == "logs first":
        requests.reverse()
    elif order != "spans first":
        requests = [(send, [one]) for send, some in requests for one in some]
        random.Random(order).shuffle(requests)
    for send, some in requests:
        send(creator, *some)

    assert figures(creator, "run") == (2, 1, 0, 20, 4)
    assert chats(creator, "run") == [("user", "Rain?"), ("assistant", "Yes.")]
    assert resumed(creator, "run") == CONVERSATION
    assert [step["status"] for step in creator.steps()] == ["success"]
    ends = [event for event in creator.events() if event["type"] == "llmCall" and event["status"] == "success"]
    assert [(event["durationMs"], event["parameters"]) for event in ends] == [(90, {"seed": 7})] * 2
    before = creator.read("/api/session/run")
    assert (before["status"], before["warnings"]) == ("stopped", [])

    post_logs(creator, *RECORDS[:4])
    post_logs(creator, *RECORDS[4:])
    assert creator.read("/api/session/run") == before


@pytest.mark.parametrize("size", [1, 100])
@pytest.mark.parametrize("number", [None, 1])
def test_calls_that_have_no_span_of_their_own_end_at_each_reply(creator, number, size):
    named = {"gen_ai.conversation.id": "run"}
    records = [record(at, name, body, named, number) for at, (name, body) in enumerate(FIRST + SECOND)]
    for at in range(0, len(records), size):
        post_logs(creator, *records[at : at + size])
    assert figures(creator, "run") == (2, 1, 0, None, None)
    assert resumed(creator, "run") == CONVERSATION


@pytest.mark.parametrize("span_has_words", [False, True])
@pytest.mark.parametrize("logs_first", [False, True])
def test_an_event_for_a_whole_call_joins_its_span(creator, logs_first, span_has_words):
    whole = model([said("user", "Hello")], said("assistant", "Hi"))
    requests = [
        (post, span(1, 0, 0, 90, whole if span_has_words else CALL)),
        (post_logs, record(90, "", None, whole | {"event.name": WHOLE_CALL}, span=1)),
    ]
    for send, one in reversed(requests) if logs_first else requests:
        send(creator, one)
    assert figures(creator, trace_id()) == (1, 0, 0, 10, 2)
    prompt, reply = (event for event in creator.events(trace_id()) if event["type"] == "chat")
    assert (prompt["content"], reply["content"], reply["timestamp"] - prompt["timestamp"]) == ("Hello", "Hi", 90)


def test_a_call_whose_span_failed_keeps_the_error(creator):
    post_logs(creator, *records_of(OPENING, 0, 1))
    post(creator, span(1, 0, 0, 90, CALL, error="Overloaded"))
    *_, end = (event for event in creator.events(trace_id()) if event["type"] == "llmCall")
    assert (end["status"], end["errorMsg"], figures(creator, trace_id())[0]) == ("error", "Overloaded", 1)


def test_messages_that_are_alike_stay_two_and_secrets_are_masked(creator):
    secret = "sk-ant-api03-" + "Zx9Qw7Er5Ty3" * 8
    again = record(1, "gen_ai.user.message", {"content": f"Use {secret}"}, span=1)
    post_logs(creator, again, again)
    assert len(chats(creator, trace_id())) == 2
    assert secret not in json.dumps(creator.events(trace_id(), whole="true"))


def test_another_project_adds_nothing_to_an_input(creator, outsider):
    post_logs(creator, record(1, "gen_ai.user.message", {"content": "Ours"}, span=1))
    post_logs(outsider, record(2, "gen_ai.user.message", {"content": "Theirs"}, span=1))
    assert [resumed(person, trace_id()) for person in (creator, outsider)] == [[("user", "Ours")], [("user", "Theirs")]]


def test_what_is_missing_or_unknown_is_said(creator):
    line = record(3, body="Cache is cold", span=1, droppedAttributesCount=2)
    score = record(4, "gen_ai.evaluation.result", None, {"gen_ai.request.model": "judge"}, span=1)
    records = [record(1, "gen_ai.user.message", span=1), line, score, record(5, body="Started"), {"body": {}}]
    partial = creator.send("POST", "/v1/logs", logs(*records)).json()["partialSuccess"]
    assert partial["rejectedLogRecords"] == "2"
    assert set(warning_codes(creator, trace_id())) == {"content-not-logged", "dropped-log-attributes", "unknown-record"}
    assert figures(creator, trace_id())[0] == 1
    assert "Cache is cold" in json.dumps(creator.events(trace_id()))
    assert "`session.id`" in creator.send("POST", "/v1/logs", logs(records[3])).text


def test_bad_requests_are_refused_as_traces_are(creator, anonymous, settings):
    response = creator.send("POST", "/v1/logs", b"\xff\xff", "application/x-protobuf")
    assert "ExportLogsServiceRequest" in Status.FromString(response.content).message
    assert "resourceLogs" in creator.send("POST", "/v1/logs", {"resourceSpans": []}).json()["message"]
    assert anonymous.send("POST", "/v1/logs", logs()).status_code == 401
    settings.RUNREEL_MAX_EVENTS_PER_REQUEST = 1
    assert creator.send("POST", "/v1/logs", logs(*RECORDS)).status_code == 413


_NAMES = [name for name, _ in SECOND] + [WHOLE_CALL, "other", ""]
_NAMES += [f"claude_code.{name}" for name in ("user_prompt", "assistant_response", "api_request", "tool_result")]
_KEYS = """content message tool_calls id index role parts session.id prompt.id prompt response query_source model
    input_tokens cost_usd duration_ms tool_name tool_use_id tool_input tool_parameters success""".split()  # noqa: SIM905
_FIELDS = st.dictionaries(
    st.sampled_from(_KEYS),
    st.recursive(
        st.sampled_from(["user", "", "{", None, True, -1, 2**70, float("nan"), "\0\ud83d"]),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=3),
        max_leaves=6,
    ),
    max_size=4,
)


@settings(max_examples=50, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(_NAMES), _FIELDS, _FIELDS, st.sampled_from([None, 1]))
def test_no_record_is_a_server_error(creator, name, body, attributes, number):
    odd = record(1, name, span=number) | {"body": body, "attributes": attributes}
    assert creator.send("POST", "/v1/logs", logs(odd)).status_code == 200


@pytest.mark.parametrize("processor", [SimpleLogRecordProcessor, BatchLogRecordProcessor])
def test_the_sdk_logs_to_a_real_server(server, processor):
    options = {"headers": {"Authorization": f"Bearer {server.key}"}, "compression": Compression.Deflate}
    tracers, loggers, name = TracerProvider(), LoggerProvider(), f"logs-{processor.__name__}"
    tracers.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{server.url}/v1/traces", **options)))
    loggers.add_log_record_processor(processor(OTLPLogExporter(f"{server.url}/v1/logs", **options)))
    tracer, logger = tracers.get_tracer("client"), loggers.get_logger("client")
    with tracer.start_as_current_span("turn", attributes={"session.id": name}):
        for events in (FIRST, SECOND):
            with tracer.start_as_current_span("chat m", attributes=CALL):
                for event_name, body in events:
                    logger.emit(event_name=event_name, body=body)
    tracers.shutdown()
    loggers.shutdown()

    stats = server.api.get(f"/api/session/{name}").json()["stats"]
    assert [stats[name] for name in ("modelCalls", "toolCalls", "inputTokens", "outputTokens")] == [2, 1, 20, 4]
    messages = server.api.get(f"/api/session/{name}/messages").json()["messages"]
    assert [(message["role"], message.get("content")) for message in messages] == CONVERSATION
