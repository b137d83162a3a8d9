"""A local server that gives the replies it is handed, whole or as each API streams them, and keeps the requests."""

import json
import threading
from http.server import ThreadingHTTPServer

from tests.runreel.recording.mock_model import Handler

THOUGHT = "The forecast will be on the web, so I should search for it."
SIGNATURE = "c2lnbmF0dXJlLW9mLWEtdGhvdWdodA=="
HITS = [{"title": "Oslo today", "url": "https://weather.example/oslo"}]


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def claude(*content, stop="end_turn"):
    usage = {"input_tokens": 30, "output_tokens": 7, "service_tier": "priority"}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
    return head | {"content": list(content), "stop_reason": stop, "usage": usage}


def response(*output, **fields):
    usage = {"input_tokens": 30, "output_tokens": 7}
    head = {"id": "resp_1", "object": "response", "model": "gpt-5", "status": "completed", "service_tier": "flex"}
    return head | {"output": list(output), "usage": usage} | fields


def said(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": content}


def completion(**message):
    choice = {"index": 0, "message": {"role": "assistant", "content": None} | message, "finish_reason": "stop"}
    return {"id": "chat_1", "object": "chat.completion", "created": 1, "model": "gpt-4o", "choices": [choice]}


def gemini(*parts, **candidate):
    usage = {"promptTokenCount": 30, "candidatesTokenCount": 7, "totalTokenCount": 37}
    candidates = [{"content": {"role": "model", "parts": list(parts)}, "finishReason": "STOP"} | candidate]
    return {"candidates": candidates, "usageMetadata": usage, "modelVersion": "gemini-2.5-flash", "responseId": "g1"}


def _claude_chunks(reply):
    yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
    for index, block in enumerate(reply["content"]):
        deltas, start = [], dict(block)
        for name in block.keys() & {"text", "thinking"}:
            deltas, start[name] = [{"type": f"{name}_delta", name: piece} for piece in halves(block[name])], ""
        if "input" in block:
            pieces, start["input"] = halves(json.dumps(block["input"])), {}
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        if "signature" in block:
            deltas.append({"type": "signature_delta", "signature": start.pop("signature")})
        deltas += [{"type": "citations_delta", "citation": each} for each in start.pop("citations", ())]
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": {"output_tokens": 7}}
    yield {"type": "message_stop"}


def _response_chunks(reply):
    yield {"type": "response.created", "response": reply | {"status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(reply["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": reply}


def _completion_chunks(reply):
    head, message = reply | {"object": "chat.completion.chunk"}, reply["choices"][0]["message"]
    for name in ("reasoning_content", "content"):
        for piece in halves(message[name]) if message.get(name) else ():
            yield head | {"choices": [{"index": 0, "delta": {"role": "assistant", name: piece}}]}
    yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}


def _gemini_chunks(reply):
    [candidate] = reply["candidates"]
    pieces = []
    for part in candidate["content"]["parts"]:
        is_plain = "text" in part and "thoughtSignature" not in part
        pieces += [part | {"text": half} for half in halves(part["text"])] if is_plain else [part]
    yield from ({"candidates": [{"content": {"role": "model", "parts": [piece]}}]} for piece in pieces[:-1])
    yield reply | {"candidates": [candidate | {"content": {"role": "model", "parts": pieces[-1:]}}]}


_CHUNKS = {
    "content": _claude_chunks,
    "output": _response_chunks,
    "choices": _completion_chunks,
    "candidates": _gemini_chunks,
}


class ScriptHandler(Handler):
    """A reply that is a number is that HTTP error, and one that is a list is those very chunks."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.requests.append(request)
        reply = self.server.replies.pop(0)
        if isinstance(reply, int):
            self.answer(reply, "application/json", json.dumps({"error": {"code": reply, "message": "Try later."}}))
        elif request.get("stream") or "stream" in self.path:
            chunks = (
                reply if isinstance(reply, list) else next(_CHUNKS[name] for name in reply if name in _CHUNKS)(reply)
            )
            events = (
                (f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}\n\n"
                for each in chunks
            )
            self.answer(200, "text/event-stream", "".join(events))
        else:
            self.answer(200, "application/json", json.dumps(reply))

    do_GET = do_POST


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), ScriptHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
