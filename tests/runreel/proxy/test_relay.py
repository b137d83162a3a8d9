"""What passes through the proxy, byte for byte, and what does not."""

import gzip
import json
import os
import threading
from http.client import HTTPConnection

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runreel.proxy import bodies, peers
from runreel.proxy.entries import Entry
from runreel.proxy.responding import Forward, Serve
from tests.running import eventually
from tests.runreel.proxy.upstream import CLIENT, QUESTION, Upstream, event, words
from tests.runreel.recording.logs import MADE_UP_KEY, records, story
from tests.runreel.recording.scripted import claude, completion, gemini

ASKED = {"model": "m", "messages": [QUESTION]}
TOLD = [("user", QUESTION["content"]), ("assistant", "Hello")]


def chat(proxy, **options):
    return CLIENT.post(f"{proxy.openai}/chat/completions", **(options or {"json": ASKED}))


def test_another_route_passes_untouched_and_unrecorded(upstream, proxy_to):
    proxy, data = proxy_to(upstream), os.urandom(300_000)
    cookies = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")]
    upstream.reply(data, status=307, headers=[*cookies, ("Location", f"{upstream.url}/next")])
    sent = {"Anthropic-Beta": "x", "Accept-Encoding": "br", "Connection": "keep-alive, x-hop", "X-Hop": "1"}
    reply = CLIENT.put(f"{proxy.openai}/files/a%2Fb?x=%20&x=2", content=iter([data[:9], data[9:]]), headers=sent)
    CLIENT.cookies.clear()
    assert (reply.status_code, reply.content, reply.headers.get_list("set-cookie")) == (307, data, ["a=1", "b=2"])
    [request] = upstream.requests
    assert (request.method, request.path, request.body) == ("PUT", "/v1/files/a%2Fb?x=%20&x=2", data)
    assert [request.headers[name] for name in sent] == ["x", "br", None, None]
    assert request.headers.get_all("Host") == [upstream.url.removeprefix("http://")]
    assert records(proxy.log()) == []


def test_a_stream_is_not_held_back_and_a_step_shows_before_its_result(upstream, proxy_to):
    proxy, has_first, has_last = proxy_to(upstream), threading.Event(), threading.Event()
    call = {"index": 0, "id": "c1", "function": {"name": "read", "arguments": "{}"}}
    asks = event({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]})
    upstream.reply(words("Hel"), lambda _: has_first.wait(), asks + b"data: [DONE]\n\n", lambda _: has_last.wait())
    with CLIENT.stream("POST", f"{proxy.openai}/chat/completions", json=ASKED) as reply:
        pieces = reply.iter_raw()
        assert next(pieces) == words("Hel")
        has_first.set()
        assert eventually(lambda: records(proxy.log(), "tool_call"))[0]["tool"] == "read"
        has_last.set()


@pytest.mark.parametrize(("name", "compress"), [("gzip", gzip.compress), ("zstd", bodies.zstd.compress)])
def test_compressed_bodies_pass_as_they_are_and_are_read(name, compress, upstream, proxy_to):
    proxy, sent = proxy_to(upstream), compress(json.dumps(ASKED).encode())
    answer = compress(words("Hel")) + compress(words("lo", finish_reason="stop"))
    upstream.reply(answer[:20], answer[20:], headers=[("Content-Encoding", name)])
    headers = {"Content-Encoding": name, "Accept-Encoding": f"br, {name}"}
    with CLIENT.stream("POST", f"{proxy.openai}/chat/completions", content=sent, headers=headers) as reply:
        assert b"".join(reply.iter_raw()) == answer
    assert (upstream.requests[0].body, upstream.requests[0].headers["Accept-Encoding"]) == (sent, name)
    assert story(proxy.log()) == TOLD


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [
        (b"{half", "", "JSON"),
        (b"x", "br", "with br"),
        (b"xyz", "gzip", "gzip"),
        (gzip.compress(b" " * 9999), "gzip", "larger"),
    ],
    ids=["not JSON", "unknown", "damaged", "too large"],
)
def test_a_body_that_cannot_be_read_passes_with_a_warning(content, encoding, cause, upstream, proxy_to, monkeypatch):
    monkeypatch.setattr(bodies, "MOST_BYTES", 1000)
    proxy = proxy_to(upstream)
    upstream.reply(completion(content="Hello"))
    assert chat(proxy, content=content, headers={"Content-Encoding": encoding}).is_success
    assert upstream.requests[0].body == content
    assert cause in records(proxy.log(), "warning")[0]["content"]


@pytest.mark.parametrize("step", ["begin", "open_reply", "take", "end"])
def test_a_fault_in_recording_does_not_break_the_call(step, upstream, proxy_to, monkeypatch, caplog):
    monkeypatch.setattr(Entry, step, lambda *_: 1 / 0)
    proxy = proxy_to(upstream)
    upstream.reply(completion(content="Hello"))
    assert chat(proxy).json() == completion(content="Hello")
    assert eventually(lambda: "was not recorded" in caplog.text)


def test_a_reply_that_breaks_off_does_so_for_the_client_too(upstream, proxy_to, caplog):
    proxy = proxy_to(upstream)
    upstream.reply(words("Hel"), None)
    with pytest.raises(httpx.RemoteProtocolError):
        chat(proxy)
    [reply] = records(proxy.log(), "llm_response")
    assert (reply["ok"], reply["content"], "broke off" in reply["errorMsg"], caplog.text) == (False, "Hel", True, "")


def test_hanging_up_stops_the_provider(upstream, proxy_to):
    proxy, seen = proxy_to(upstream), []
    upstream.reply(words("Hel"), lambda handler: seen.append(handler.rfile.read(1)))
    with CLIENT.stream("POST", f"{proxy.openai}/chat/completions", json=ASKED) as reply:
        next(reply.iter_raw())
    assert eventually(lambda: seen) == [b""]
    [reply] = eventually(lambda: records(proxy.log(), "llm_response"))
    assert (reply["content"], reply["incomplete"]) == ("Hel", True)


def test_an_upstream_that_does_not_answer_is_named(upstream, proxy_to):
    proxy = proxy_to(upstream)
    # With no reply in hand, it closes the connection.
    reply = CLIENT.post(f"{proxy.anthropic}/v1/messages", json=ASKED)
    assert (reply.status_code, reply.json()["type"]) == (502, "error")
    assert f"could not reach {upstream.url}" in records(proxy.log(), "llm_response")[0]["errorMsg"]


def test_a_websocket_is_refused_so_that_the_client_falls_back(upstream, proxy_to, caplog):
    headers = {"Connection": "Upgrade", "Upgrade": "websocket"}
    assert CLIENT.get(f"{proxy_to(upstream).openai}/responses", headers=headers).status_code == 426
    assert (upstream.requests, caplog.text) == ([], "")


def test_it_forwards_only_below_the_address_that_it_gave_out(upstream, proxy_to):
    url = httpx.URL(proxy_to(upstream).openai)
    secret = url.path.removesuffix("/v1")
    with Upstream() as other:
        targets = ["/v1/models", f"/{'0' * 32}/v1/models", f"{other.url}/v1/models", f"{secret}/admin", f"{secret}/v1x"]
        for target in [*targets, f"{url.path}/../admin", f"{url.path}/%2E%2e/admin"]:
            (connection := HTTPConnection(url.host, url.port)).request("GET", target)
            assert connection.getresponse().status == 403, target
            connection.close()
        upstream.reply({})
        CLIENT.get(f"{url}/models", headers={"Host": other.url.removeprefix("http://")})
    assert (len(upstream.requests), other.requests) == (1, [])


@pytest.mark.skipif(not os.path.exists("/proc/net/tcp"), reason="only Linux says whose a connection is")  # noqa: PTH110
def test_an_address_on_a_command_line_serves_only_this_user(upstream, proxy_to, monkeypatch):
    url = proxy_to(upstream).upstreams.local_url(upstream.url, "openai", is_exposed=True)
    upstream.reply({})
    assert CLIENT.get(f"{url}/models").status_code == 200
    monkeypatch.setattr(peers.os, "geteuid", lambda: 54321)
    assert CLIENT.get(f"{url}/models").status_code == 403


def test_calls_go_through_the_users_http_proxy(upstream, proxy_to):
    with Upstream() as users:
        users.reply(completion(content="Hello"))
        proxy = proxy_to(upstream, {"HTTP_PROXY": users.url, "no_proxy": "wiki.example"})
        assert chat(proxy).is_success
    assert ([request.path for request in users.requests], upstream.requests) == (
        [f"{upstream.url}/v1/chat/completions"],
        [],
    )
    assert proxy.environment["NO_PROXY"] == proxy.environment["no_proxy"] == "wiki.example,127.0.0.1,localhost"


def test_no_key_is_written_wherever_it_turns_up(upstream, proxy_to):
    proxy, keys = proxy_to(upstream), ["quiet-otter-river", "plum42plum", "amber-fox-meadow"]
    upstream.reply({"error": {"message": f"Wrong key: {keys[0]}"}}, status=401)
    upstream.reply(words(keys[1][:4]), words(keys[1][4:], finish_reason="stop"))
    headers = {"Authorization": f"Bearer {keys[0]}", "X-Api-Key": keys[1], "X-Goog-Api-Key": "ollama"}
    asked = {"model": "m", "messages": [{"role": "user", "content": " ".join([*keys, MADE_UP_KEY, "ollama"])}]}
    for _ in range(2):
        chat(proxy, json=asked, headers=headers, params={"key": keys[2]})
    written = proxy.log().read_text()
    assert [key for key in [*keys, MADE_UP_KEY, "ollama"] if key in written] == ["ollama"]
    assert json.loads(upstream.requests[0].body) == asked


def test_the_log_grows_with_what_is_new(upstream, proxy_to):
    proxy, sent = proxy_to(upstream), [{"role": "system", "content": "Be brief. " * 2000}]
    tools = [{"type": "function", "function": {"name": "read", "description": "Reads. " * 2000}}]
    for turn in range(10):
        upstream.reply(completion(content="Hello"))
        sent += [{"role": "user", "content": f"Question {turn}"}]
        chat(proxy, json={"model": "m", "messages": sent, "tools": tools})
        sent += [{"role": "assistant", "content": "Hello"}]
    assert proxy.log().stat().st_size < 1.5 * len(upstream.requests[-1].body)


def test_paths_and_forms_that_other_clients_use(upstream, proxy_to):
    proxy = proxy_to(upstream)
    upstream.reply(claude({"type": "text", "text": "Hello"}))
    upstream.reply([gemini({"text": "Hel"}), gemini({"text": "lo"})])
    CLIENT.post(f"{proxy.anthropic}/messages", json=ASKED)
    CLIENT.post(f"{proxy.gemini}/v1/models/flash:streamGenerateContent", json={"contents": []})
    assert upstream.requests[0].path == "/v1/messages"
    assert [call["model"] for call in records(proxy.log(), "llm_call")] == ["m", "flash"]
    assert [reply["content"] for reply in records(proxy.log(), "llm_response")] == ["Hello", "Hello"]


def test_a_responder_serves_or_changes_a_request_and_its_fault_forwards_nothing(upstream, proxy_to):
    answers = [Serve([words("Hello")], fields={"reused": True}), Forward({"model": "other"})]
    proxy = proxy_to(upstream, responder=lambda call: answers.pop(0))
    upstream.reply(completion(content="Hello"))
    assert [chat(proxy).status_code for _ in range(3)] == [200, 200, 400]
    assert [json.loads(request.body) for request in upstream.requests] == [{"model": "other"}]
    calls = records(proxy.log(), "llm_call")
    assert [(call["model"], call.get("reused")) for call in calls] == [("m", True), ("m", None), ("m", None)]


@given(
    st.lists(st.sampled_from(["", "a\nb", "data: 牛奶\u2028"]), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 9),
)
def test_events_are_the_same_however_they_are_cut(texts, end, size):
    chunks = [{"text": text} for text in texts]
    lines = [f": ping{end}{end}event: x{end}data: {json.dumps(each, ensure_ascii=False)}" for each in chunks]
    data, stream = f"{end}{end}".join(lines).encode(), bodies.EventStream()
    found = [each for at in range(0, len(data), size) for each in stream.take(data[at : at + size])]
    assert [*found, *stream.end()] == chunks
