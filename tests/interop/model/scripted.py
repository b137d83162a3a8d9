"""A model that answers from a script, and keeps its own log of what it was sent and what it said."""

import json
import re
import threading
from urllib.parse import urlsplit

from tests.interop.model import anthropic_messages, chat_completions, gemini, responses
from tests.interop.model.exchange import Exchange, Usage

# Each has PATH, WRITES_CACHE, `read`, `whole` and `stream`.
APIS = [chat_completions, responses, anthropic_messages, gemini]


class ScriptedModel:
    """`script` is given each Request, and returns a Reply or raises ValueError."""

    def __init__(self, script):
        self.script = script
        self.log = []
        self.refusals = []
        self.lock = threading.Lock()

    def answer(self, path, headers, body):
        try:
            api, exchange = self.exchange(urlsplit(path).path, json.loads(body))
        except ValueError as error:
            self.refusals.append(str(error))
            # Clients do not try again after a 400.
            problem = {"type": "error", "error": {"type": "invalid_request_error", "message": str(error)}}
            return 400, "application/json", [json.dumps(problem).encode()]
        parts = exchange.request, exchange.reply, exchange.usage
        if exchange.request.streamed:
            return 200, "text/event-stream", (event.encode() for event in api.stream(*parts))
        return 200, "application/json", [json.dumps(api.whole(*parts)).encode()]

    def exchange(self, path, body):
        api = next((api for api in APIS if re.search(api.PATH, path)), None)
        if api is None:
            raise ValueError(f"the scripted model has no route {path}")
        request = api.read(path, body)
        with self.lock:
            reply = self.script(request)
            if missing := {call.name for call in reply.calls} - set(request.tools):
                raise ValueError(f"the script calls {missing}, but the model was offered {request.tools}")
            exchange = Exchange(body, request, reply, self.usage(api, body, reply))
            self.log.append(exchange)
        return api, exchange

    def usage(self, api, body, reply):
        """Figures that differ from call to call, so that a wrong sum is not right by chance."""
        sent = len(json.dumps(body)) // 4
        said = (len(reply.words) + sum(len(call.name + call.json) for call in reply.calls)) // 4 + len(self.log) + 3
        return Usage(sent, said, sent // 2 if self.log else 0, sent // 5 if api.WRITES_CACHE else 0)


class InOrder:
    """The script for an agent that makes one call at a time."""

    def __init__(self, replies):
        self.left = list(replies)

    def __call__(self, request):
        if not self.left:
            raise ValueError(f"the script has ended, but the model was sent {request.messages[-1]}")
        return self.left.pop(0)
