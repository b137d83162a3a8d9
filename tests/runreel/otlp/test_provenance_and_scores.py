"""What spans say of their user and version, and the evaluations that judge them."""

from itertools import permutations

import pytest

from events_app.maintenance.rebuild import rebuild
from runreel.schema.timestamps import DAY_MS
from sessions_app.models import Project, Session
from tests.events_app.ingest.test_scores import give, scores
from tests.runreel.otlp.log_records import logs, pairs, post_logs, record
from tests.runreel.otlp.spans import START_MS, agent, model, post, said, span, tool, trace_id

EVALUATION = "gen_ai.evaluation.result"
FIELDS = ("userId", "version", "environment", "tags")
CALL = model([said("user", "Hi")], said("assistant", "Hello"))


def send(person, each, resource):
    group = {"resource": {"attributes": pairs(resource)}, "scopeSpans": [{"spans": [each]}]}
    assert person.send("POST", "/v1/traces", {"resourceSpans": [group]}).json() == {}


def described(person, session):
    return list(map(person.read(f"/api/session/{session}").get, FIELDS))


def judged(name, value=None, label=None, why=None):
    given = {"name": name, "score.value": value, "score.label": label, "explanation": why}
    return {f"gen_ai.evaluation.{key}": held for key, held in given.items() if held is not None}


def event(time, attributes):
    return {"name": EVALUATION, "timeUnixNano": str((START_MS + time) * 10**6), "attributes": pairs(attributes)}


def test_each_conventions_names_are_read(creator):
    langfuse = {"langfuse.user.id": "7", "langfuse.release": "2", "langfuse.environment": "test"}
    cases = [
        ({"user.id": 7, "tag.tags": ["a"]}, {"service.version": "2", "deployment.environment.name": "test"}),
        ({"enduser.id": "7", "tag.tags": "a"}, {"service.version": "2", "deployment.environment": "test"}),
        (langfuse | {"langfuse.trace.tags": ["a"]}, {"service.version": "1"}),
    ]
    for number, (attributes, resource) in enumerate(cases, 1):
        send(creator, span(1, 0, 0, 9, CALL | attributes, trace=number), resource)
        assert described(creator, trace_id(number)) == ["7", "2", "test", ["a"]]


def test_the_root_has_the_say_in_any_order_unless_a_person_has(creator):
    ours, theirs = {"service.version": "2"}, {"service.version": "9", "deployment.environment": "test"}
    parts = [
        ((1, 0, 0, 90, agent("a")), ours),
        ((2, 1, 10, 20, tool("t") | {"user.id": "first", "tag.tags": ["x"]}), theirs),
        ((3, 1, 30, 40, CALL | {"user.id": "second"}), ours),
    ]
    for number, order in enumerate(permutations(parts), 1):
        for (*place, attributes), resource in order:
            named = {} if place[1] else {"session.id": f"s{number}"}
            send(creator, span(*place, attributes | named, trace=number), resource)
        assert described(creator, f"s{number}") == ["first", "2", "test", ["x"]]
    creator.send("PATCH", "/api/session/s6", {"version": "3", "userId": None, "tags": []})
    send(creator, span(1, 0, -9, -1, CALL | {"session.id": "s6", "user.id": "u", "tag.tags": ["x"]}, trace=9), ours)
    rebuild(Session.objects.get(external_id="s6"))
    assert described(creator, "s6") == [None, "3", "test", []]


def test_users_whose_ids_are_masked_stay_apart(creator):
    Project.objects.update(redaction_patterns=r"\w+@corp\.io")
    post(creator, *(span(1, 0, 0, 9, CALL | {"user.id": f"u{n}@corp.io"}, trace=n) for n in (1, 2)))
    creator.send("POST", "/api/sessions", {"sessionId": "run", "userId": "u1@corp.io"})
    one, two, given = (described(creator, name)[0] for name in (trace_id(1), trace_id(2), "run"))
    assert (one == given != two, "corp.io" in one) == (True, False)


@pytest.mark.parametrize("has_earlier_turn", [False, True])
def test_evaluations_find_their_steps_in_any_order_and_through_merges(creator, has_earlier_turn):
    for number, order in enumerate(permutations(range(3)), 1):
        name, place = f"s{number}", {"traceId": trace_id(number), "spanId": f"ab{3:014x}"}
        call = span(2, 1, 10, 20, CALL, trace=number, events=[event(20, judged("fit", 0.5, "fair", "Why"))])
        requests = [
            (post_logs, [record(DAY_MS, EVALUATION, None, judged("safe", label="pass"), **place)]),
            (post, [call, span(3, 1, 30, 40, tool("t"), trace=number)]),
            (post, [span(1, 0, 0, 90, agent("a") | {"session.id": name}, trace=number)]),
        ]
        if has_earlier_turn:
            post(creator, span(1, 0, 0, 1, agent("a") | {"session.id": name}, trace=number + 100))
        for at in (*order, 0, 1):
            requests[at][0](creator, *requests[at][1])
        seqs = [creator.read(f"/api/session/{name}/model-calls")["modelCalls"][0]["seq"], creator.steps(name)[0]["seq"]]
        found = sorted(scores(creator, name, ("name", "value", "label", "comment", "seq")))
        assert found == [("fit", 0.5, "fair", "Why", seqs[0]), ("safe", "pass", "pass", None, seqs[1])], order
        session = creator.read(f"/api/session/{name}")
        assert (session["status"], session["durationMs"] <= 90, session["warnings"]) == ("stopped", True, [])
    assert Session.objects.count() == 6


def test_a_score_of_a_step_follows_it_into_another_session(creator):
    post(creator, span(1, 0, -9, -1, CALL | {"session.id": "chat"}, trace=2), span(3, 1, 30, 40, tool("t")))
    give(creator, trace_id(), name="n", value=1, seq=creator.steps(trace_id())[0]["seq"])
    post(creator, span(1, 0, 0, 90, agent("a") | {"session.id": "chat"}))
    assert scores(creator, "chat") == [("n", 1, None, creator.steps("chat")[0]["seq"])]


def test_a_judges_own_span_a_day_later_is_no_part_of_the_run(creator):
    post(creator, span(1, 0, 0, 90, CALL | {"session.id": "run"}))
    before = creator.read("/api/session/run")
    late, link = (DAY_MS, DAY_MS + 5), {"traceId": trace_id(), "spanId": f"ab{1:014x}"}
    post(
        creator,
        span(2, 1, *late, events=[event(DAY_MS, judged("under", 1))]),
        span(3, 1, *late, judged("as a span", 1)),
        span(1, 0, *late, {"session.id": "run"}, trace=2, events=[event(DAY_MS, judged("named", 1))]),
        span(1, 0, *late, trace=3, links=[link], events=[event(DAY_MS, judged("linked", 1))]),
    )
    post_logs(creator, record(DAY_MS, EVALUATION, None, judged("logged", 0) | {"session.id": "run"}))
    assert {name for name, *_ in scores(creator)} == {"under", "as a span", "named", "linked", "logged"}
    assert creator.read("/api/sessions")["sessions"] == [before]


def test_an_evaluation_that_makes_no_score_says_why(creator):
    for fields, cause in (
        ({"attributes": judged("n"), "span": 1}, "neither"),
        ({"attributes": judged("n", 1)}, "no run"),
    ):
        reply = creator.send("POST", "/v1/logs", logs(record(1, EVALUATION, **fields))).json()
        assert cause in reply["partialSuccess"]["errorMessage"]
    assert not Session.objects.exists()
