"""A local server that answers as the OpenAI and Anthropic APIs do: some words, and a call of `read_file`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = ["Let me ", "look."]
ARGUMENTS = ['{"path": ', '"todo.txt"}']
MODEL = "mock-1"


def chat_completion(request):
    head = {"id": "c1", "created": 1, "model": MODEL}
    usage = {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}
    call = {"id": "call_1", "type": "function", "function": {"name": "read_file", "arguments": "".join(ARGUMENTS)}}
    message = {"role": "assistant", "content": "".join(WORDS), "tool_calls": [call]}
    if (last := request["messages"][-1])["role"] == "tool":
        message = {"role": "assistant", "content": f"It is: {last['content']}"}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    deltas = [
        *({"role": "assistant", "content": word} for word in WORDS),
        {"tool_calls": [call | {"index": 0, "function": {"name": "read_file", "arguments": ""}}]},
        *({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]} for piece in ARGUMENTS),
    ]
    chunks = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    chunks += [{"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}, {"choices": [], "usage": usage}]
    whole = head | {"object": "chat.completion", "choices": [choice], "usage": usage}
    return whole, [head | {"object": "chat.completion.chunk"} | chunk for chunk in chunks]


def response(request):
    part = {"type": "output_text", "text": "".join(WORDS), "annotations": []}
    message = {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": [part]}
    call = {"type": "function_call", "call_id": "call_1", "name": "read_file", "arguments": "".join(ARGUMENTS)}
    head = {"id": "r1", "object": "response", "model": MODEL, "status": "in_progress", "output": []}
    whole = head | {"status": "completed", "output": [message, call], "usage": {"input_tokens": 30, "output_tokens": 7}}
    place = {"output_index": 0, "content_index": 0, "item_id": "m1", "sequence_number": 0, "logprobs": []}
    return whole, [
        {"type": "response.created", "response": head},
        {"type": "response.output_item.added", "output_index": 0, "item": message | {"content": []}},
        {"type": "response.content_part.added", "part": part | {"text": ""}, **place},
        *({"type": "response.output_text.delta", "delta": word, **place} for word in WORDS),
        {"type": "response.completed", "response": whole},
    ]


def anthropic_message(request):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 1}
    head = {"id": "m1", "type": "message", "role": "assistant", "model": MODEL, "content": [], "usage": usage}
    call = {"type": "tool_use", "id": "call_1", "name": "read_file", "input": {}}
    content = [{"type": "text", "text": "".join(WORDS)}, call | {"input": json.loads("".join(ARGUMENTS))}]
    whole = head | {"content": content, "stop_reason": "tool_use", "usage": usage | {"output_tokens": 7}}
    delta = {"type": "content_block_delta"}
    return whole, [
        {"type": "message_start", "message": head},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *(delta | {"index": 0, "delta": {"type": "text_delta", "text": word}} for word in WORDS),
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": call},
        *(delta | {"index": 1, "delta": {"type": "input_json_delta", "partial_json": piece}} for piece in ARGUMENTS),
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 7}},
        {"type": "message_stop"},
    ]


class Handler(BaseHTTPRequestHandler):
    """The model `missing` is refused, and the model `overloaded` fails in the middle of its stream."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        routes = {"completions": chat_completion, "responses": response, "messages": anthropic_message}
        whole, chunks = routes[self.path.partition("?")[0].rpartition("/")[2]](request)
        error = {"type": "error", "error": {"type": "api_error", "message": f"The model is {request['model']}."}}
        if request["model"] == "missing":
            self.answer(404, "application/json", json.dumps(error))
        elif request.get("stream"):
            chunks = [*chunks[:-1], error] if request["model"] == "overloaded" else chunks
            events = (f"event: {chunk.get('type', 'message')}\ndata: {json.dumps(chunk)}\n\n" for chunk in chunks)
            self.answer(200, "text/event-stream", "".join(events))
        else:
            self.answer(200, "application/json", json.dumps(whole))

    def answer(self, status, content_type, body):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
