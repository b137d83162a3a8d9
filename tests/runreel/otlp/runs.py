"""Runs in the shapes that instrumentations give them. Each has one prompt, two model calls, one step and one answer."""

from tests.runreel.otlp.spans import agent, answered, asked, model, said, span, tool, usage

PROMPT, ANSWER = said("user", "Weather in Oslo?"), said("assistant", "Rain.")
REQUEST = asked("c1", "weather", city="Oslo")
FIRST = model([PROMPT], REQUEST, (10, 2))
SECOND = model([PROMPT, REQUEST, answered("c1", "wet")], ANSWER, (15, 3))
RUN = {"gen_ai.conversation.id": "run"}
# Model calls, steps, failed steps, tokens in and tokens out.
FIGURES = (2, 1, 0, 25, 5)
REMOTE_PARENT, LOCAL_PARENT = 0x301, 0x101


def work(call_id="c1", first=FIRST, second=SECOND):
    return [
        span(2, 1, 10, 30, first, "chat"),
        span(3, 1, 40, 50, tool("weather", call_id, "wet", city="Oslo")),
        span(4, 1, 60, 90, second, "chat"),
    ]


def without_usage(attributes):
    return {name: value for name, value in attributes.items() if ".usage." not in name}


def named_on_the_root_only():
    return [span(1, 0, 0, 100, agent("main") | RUN), *work()]


def under_a_remote_parent():
    return [span(1, 99, 0, 100, agent("main") | RUN, flags=REMOTE_PARENT), *work()]


def with_wrappers_that_sum_up():
    return [
        span(9, 0, 0, 101, {"gen_ai.request.model": "m", **usage(25, 5), **RUN}, "generateText"),
        span(1, 9, 1, 100, agent("main") | usage(25, 5)),
        *work(),
    ]


def with_usage_on_the_agent_only():
    return [span(1, 0, 0, 100, agent("main") | usage(25, 5) | RUN), *work(second=without_usage(SECOND))]


def with_the_clients_span_as_a_child():
    client = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}
    twins = [
        span(5, 2, 11, 29, client | usage(10, 2), "messages"),
        span(6, 4, 61, 89, client | usage(15, 3), "messages"),
    ]
    return [*named_on_the_root_only(), *twins]


def with_the_clients_span_as_a_sibling():
    client = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "m"}
    twins = [
        span(5, 1, 11, 29, client | usage(10, 2), "messages"),
        span(6, 1, 61, 89, client | usage(15, 3), "messages"),
    ]
    return [*named_on_the_root_only(), *twins]


def with_a_made_up_call_id():
    return [span(1, 0, 0, 100, agent("main") | RUN), *work(call_id="5f1c")]


def with_two_spans_for_the_tool():
    return [*named_on_the_root_only(), span(5, 3, 41, 49, tool("weather", None, "wet", city="Oslo"))]


def with_no_tool_span_and_a_trace_for_each_call():
    return [span(2, 0, 10, 30, FIRST | RUN, trace=1), span(4, 0, 60, 90, SECOND | RUN, trace=2)]


def beside_traces_that_hold_no_work():
    building = {"gen_ai.operation.name": "create_agent", "gen_ai.agent.name": "main"}
    idle = [span(7, 0, 0, 1, building, trace=2), span(8, 0, 5, 6, {"http.route": "/healthz"}, trace=3)]
    return [*named_on_the_root_only(), *idle]


ALL = [
    named_on_the_root_only,
    under_a_remote_parent,
    with_wrappers_that_sum_up,
    with_usage_on_the_agent_only,
    with_the_clients_span_as_a_child,
    with_the_clients_span_as_a_sibling,
    with_a_made_up_call_id,
    with_two_spans_for_the_tool,
    with_no_tool_span_and_a_trace_for_each_call,
    beside_traces_that_hold_no_work,
]
