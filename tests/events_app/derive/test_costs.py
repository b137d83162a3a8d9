import json
import random

import pytest

from events_app.maintenance import repricing
from events_app.maintenance.rebuild import rebuild
from events_app.models import Event, ModelCall, ModelPrice
from sessions_app.models import Session
from tests.people import chat, tool
from tests.runreel.otlp import spans

PRICES = "/admin/events_app/modelprice/"
TOKENS = {"inputTokens": 10_000, "outputTokens": 1000}
ADVISED = {
    "input_tokens": 10_000,
    "output_tokens": 1000,
    "service_tier": "batch",
    "iterations": [{"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 4000, "output_tokens": 800}],
}


def call(model, usage=TOKENS, **fields):
    return {"type": "llmCall", "model": model, "usage": usage, "output": "Done.", **fields}


def cost_in(person, session="run"):
    stats = person.read(f"/api/session/{session}")["stats"]
    return stats["costUsd"], stats["costPartial"]


def calls_in(reply):
    return [
        {name: value for name, value in each.items() if name not in ("seq", "durationMs")}
        for each in sorted(reply["modelCalls"], key=lambda each: each["model"])
    ]


def test_a_cost_is_partial_while_a_finished_call_has_none(creator):
    creator.record(call("gpt-4.1"), call("gpt-4.1", None, status="error"), call("x", None, status="start", callId="c"))
    assert cost_in(creator) == (0.028, False)
    creator.record(call("gpt-4.1", None, id="end", callId="c"))
    assert cost_in(creator) == (0.028, True)
    creator.record(call("gpt-4.1", {"cost": 1}, id="end", callId="c"))
    assert cost_in(creator) == (1.028, False)


@pytest.mark.parametrize("seed", range(5))
def test_totals_are_those_of_the_calls_however_they_arrive_and_after_a_rebuild(creator, seed):
    chance = random.Random(seed)
    usages = (None, TOKENS, ADVISED, {"cost": 0.5}, {"inputTokens": 7}, TOKENS | {"response_cost": 2})
    for _ in range(6):
        creator.record(
            *(
                call(
                    chance.choice(("gpt-4.1", "claude-sonnet-4-6", "home-made")),
                    chance.choice(usages),
                    callId=str(chance.randrange(8)),
                    status=chance.choice(("start", "success", "success", "error")),
                )
                for _ in range(chance.randint(1, 5))
            )
        )
    listed = creator.read("/api/session/run/model-calls")["modelCalls"]
    total = pytest.approx(sum(each["costUsd"] or 0 for each in listed)), any(each["costPartial"] for each in listed)
    assert cost_in(creator) == total
    rebuild(Session.objects.get())
    assert cost_in(creator) == total


@pytest.mark.parametrize(("first", "is_partial"), [("gpt-4.1", False), ("gpt-5", True)])
def test_an_agents_total_is_a_whole_cost_for_calls_of_one_model(creator, first, is_partial):
    calls = [
        spans.span(
            at + 2, 1, at * 10 + 1, at * 10 + 9, {"gen_ai.operation.name": "chat", "gen_ai.request.model": model}
        )
        for at, model in enumerate((first, "gpt-4.1"))
    ]
    spans.post(creator, *calls, spans.span(1, 0, 0, 30, spans.agent("clerk") | spans.usage(10_000, 1000)))
    assert cost_in(creator, spans.trace_id()) == (0.028, is_partial)


def test_a_partial_cost_is_marked_on_every_page(creator):
    whole = creator.record(call("gpt-4.1"), session="whole")
    pages = ["/admin/", "/admin/sessions_app/session/", "/session/{}", "/admin/sessions_app/session/{}/change/"]
    pages.append(f"/admin/sessions_app/session/compare/?a={whole}&b={{}}")
    for model, is_partial in (("gpt-4.1", False), ("home-made", True)):
        session = creator.record(call(model))
        assert [">partial<" in creator.browser.get(page.format(session)).text for page in pages] == [is_partial] * 5
        assert creator.read("/api/stats")["totals"]["costPartial"] is is_partial


def test_a_partial_cost_is_marked_in_links_and_exports_but_not_in_a_clip_that_is_whole(creator):
    creator.record(tool("success", "a"), call("gpt-4.1"), tool("success", "b"), tool("success", "c"), call("home-made"))
    link, clip = creator.share(), creator.add_link(firstStep=1, lastStep=2)
    assert [each.get("replay").json()["session"]["stats"]["costPartial"] for each in (link, clip)] == [True, False]
    page, trajectory = (
        creator.get("/api/session/run/export", {"format": form}).getvalue() for form in ("html", "atif")
    )
    assert b">partial<" in page
    assert json.loads(trajectory)["final_metrics"]["extra"] == {"cost_partial": True}


def test_usage_keeps_through_links_clips_and_exports(creator, outsider):
    calls = call("claude-sonnet-4-6", ADVISED), call("openai/gpt-oss-120b", provider="groq"), call("x", {"cost": 0.5})
    creator.record(tool("success", "a"), *calls, tool("success", "b"))
    listed = creator.read("/api/session/run/model-calls")
    advisor = {"model": "claude-opus-4-7", "inputTokens": 4000, "outputTokens": 800}
    assert listed["modelCalls"][0]["innerCalls"] == [advisor | {"costUsd": pytest.approx(0.02), "costPartial": False}]
    assert cost_in(creator) == (pytest.approx(0.0225 + 0.02 + 0.0021 + 0.5, rel=0.01), False)
    assert creator.read("/api/session/run")["stats"]["inputTokens"] == 24_000

    for link in (creator.share(hideThinking=True), creator.add_link(firstStep=1, lastStep=2)):
        assert calls_in(link.get("model-calls").json()) == calls_in(listed)
    for form, route, name in (("otlp", "/v1/traces", "run.otlp"), ("jsonl", "/api/import", "run")):
        exported = creator.get("/api/session/run/export", {"format": form}).getvalue()
        assert outsider.send("POST", route, exported).status_code == 200
        assert calls_in(outsider.read(f"/api/session/{name}/model-calls")) == calls_in(listed)


def test_an_export_names_the_cache_as_langfuse_reads_it(creator):
    creator.record(call("gpt-5", TOKENS | {"cacheWriteTokens": 9, "outputReasoningTokens": 3}))
    exported = json.loads(creator.get("/api/session/run/export", {"format": "otlp"}).getvalue())
    names = {each["key"] for each in exported["resourceSpans"][0]["scopeSpans"][0]["spans"][0]["attributes"]}
    assert {name.removeprefix("gen_ai.usage.") for name in names if name.startswith("gen_ai.usage.")} == {
        *("input_tokens", "output_tokens", "cache_creation.input_tokens")
    }


def test_names_in_a_usage_are_hidden_and_scrubbed(creator):
    creator.record(call("gpt-5", TOKENS | {"innerCalls": [{"model": "codename-7", **TOKENS}]}, provider="codename-7"))
    link = creator.share(hiddenStrings=["codename-7"])
    for reply in (link.get("model-calls"), link.get("replay")):
        assert "innerCalls" in reply.text
        assert "codename" not in reply.text
    assert creator.send("POST", "/api/session/run/scrub", {"text": "codename-7"}).status_code == 200
    assert "codename" not in str([*ModelCall.objects.values(), *Event.objects.values()])


def test_an_admins_price_reaches_stored_sessions_and_new_ones(creator, teammate, monkeypatch):
    def change(page, **form):
        assert creator.browser.post(PRICES + page, form).status_code == 302
        while repricing.catch_up():
            pass

    monkeypatch.setattr(repricing, "_CALLS_A_PIECE", 2)
    creator.record(call("gpt-4.1"), call("Llama-Ours-2"), call("x", TOKENS | {"cost": 1}), call("vllm/llama-ours-3"))
    price = {"model": "LLAMA-ours*", "input": "1", "output": "10"}
    assert teammate.browser.post(PRICES + "add/", price).status_code == 403
    creator.user.is_superuser = True
    creator.user.save()
    assert creator.browser.post(PRICES + "add/", price | {"input": "-1"}).status_code == 200
    change("add/", **price)
    assert cost_in(creator) == (1.068, False)
    assert "$10.00" in creator.browser.get(PRICES).text
    assert teammate.browser.get(PRICES).status_code == 403
    assert PRICES not in teammate.browser.get("/admin/").text
    creator.record(call("llama-ours-2"), session="new")
    assert cost_in(creator, "new") == (0.02, False)
    change(f"{ModelPrice.objects.get().pk}/delete/", post="yes")
    assert (cost_in(creator), cost_in(creator, "new")) == ((1.028, True), (None, True))


def test_rebuild_corrects_what_the_first_release_stored(creator):
    reasoned = {"prompt_tokens": 10_000, "completion_tokens": 1000, "total_tokens": 13_000, "reasoning_tokens": 2000}
    stored = [
        {"usage": reasoned | TOKENS},
        {"attributes": {"gen_ai.usage.reasoning_tokens": 2000, "gen_ai.usage.total_tokens": 13_000}},
        {"attributes": {"operation.cost": 1.0}},
    ]
    creator.record(chat("Go"), *[call("grok-4", callId=str(number)) for number in range(3)])
    for event, fields in zip(Event.objects.filter(type="llmCall").order_by("seq"), stored, strict=True):
        Event.objects.filter(pk=event.pk).update(payload=event.payload | fields)
    rebuild(Session.objects.get())
    assert creator.read("/api/session/run")["stats"]["outputTokens"] == 7000
    assert cost_in(creator) == (1.15, False)


def test_the_command_gives_the_servers_cost_and_a_logs(server, tmp_path):
    events = [{"sessionId": "costly", **call(model)} for model in ("gpt-4.1", "home-made")]
    server.api.post("/api/events", json=events)
    (log := tmp_path / "run.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    for command in (("show", "costly"), ("stats", log)):
        printed = server.run(*command, RUNREEL_URL=server.url, RUNREEL_API_KEY=server.key).stdout
        assert "Model calls: 2; 20k tokens in, 2k out; $0.0280 (partial)" in printed
