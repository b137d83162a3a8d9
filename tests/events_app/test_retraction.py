"""An event that is taken back leaves everything that was worked out from it."""

from events_app.maintenance.rebuild import rebuild
from events_app.models import Event
from tests.people import chat, tool


def retraction(*ids):
    return {"type": "retraction", "ids": list(ids)}


def outline(person):
    session = person.read("/api/session/run")
    steps = [(step["status"], step["seq"], step["endSeq"]) for step in person.steps()]
    return session["title"], session["status"], session["stats"], steps


def checked_against_a_rebuild(person):
    kept_up = outline(person)
    rebuild(person.project.sessions.get())
    assert outline(person) == kept_up
    return kept_up


def test_title_status_steps_and_tokens_are_as_if_it_had_never_come(creator):
    creator.record(
        chat("Wrong", id="prompt"),
        chat("Right"),
        tool("start"),
        tool("error", id="end"),
        {"type": "llmCall", "id": "call", "usage": {"inputTokens": 5}},
        {"type": "statusUpdate", "agentStatus": "error", "id": "status"},
    )
    creator.record(retraction("prompt", "end", "call", "status"))
    title, status, stats, steps = checked_against_a_rebuild(creator)
    assert (title, status, steps) == ("Right", "running", [("running", 3, None)])
    assert (stats["events"], stats["failedToolCalls"], stats["modelCalls"]) == (2, 0, 0)
    assert [event["seq"] for event in creator.events()] == [2, 3]


def test_a_result_finds_its_start_once_the_wrong_result_is_gone(creator):
    creator.record(tool("start"), tool("error", id="wrong"), tool("success"))
    assert len(creator.steps()) == 2
    creator.record(retraction("wrong"))
    assert checked_against_a_rebuild(creator)[3] == [("success", 1, 3)]


def test_a_sender_that_tries_again_does_not_bring_it_back(creator):
    wrong = chat("Wrong", id="prompt", timestamp=1_750_000_000_000)
    creator.record(wrong, retraction("prompt"), chat("Right"))
    creator.record(wrong)
    assert [event["content"] for event in creator.events()] == ["Right"]


def test_a_comment_moves_to_what_replaces_its_event_and_a_clip_keeps_what_was_chosen(creator):
    creator.record(tool("start"), tool("success", id="end", result="fine"))
    creator.send("POST", "/api/session/run/comments", {"seq": 2, "text": "Was it?"})
    clip = creator.add_link(firstStep=1, lastStep=1)
    creator.record(retraction("end"), tool("error", id="end", result="private"))
    [comment] = creator.read("/api/session/run/comments")["comments"]
    assert [event["result"] for event in creator.events() if event["seq"] == comment["seq"]] == ["private"]
    assert [event.get("result") for event in clip.get("replay").json()["events"]] == [None, "fine"]


def test_a_scrub_reaches_it(creator):
    creator.record(chat("a hidden phrase", id="prompt"), tool("start"), retraction("prompt"))
    assert creator.send("POST", "/api/session/run/scrub", {"text": "hidden phrase"}).status_code == 200
    assert "hidden phrase" not in str(list(Event.objects.values_list("payload")))
