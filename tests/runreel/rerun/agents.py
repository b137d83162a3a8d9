"""One small agent on each API, through its real SDK, and replies for the scripted model."""

import json
import ssl
from dataclasses import dataclass, field
from pathlib import Path

import anthropic
import openai
from google import genai

from tests.runreel.recording import scripted

APIS = ("chat", "responses", "anthropic", "gemini")
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}, "text": {"type": "string"}}}
# Loading the certificates for each client would take most of these tests' time.
_NO_TRUST = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def openai_client(urls, **options):
    http = openai.DefaultHttpxClient(verify=_NO_TRUST)
    return openai.OpenAI(
        api_key="k", base_url=urls["OPENAI_BASE_URL"], http_client=http, **{"max_retries": 0} | options
    )


def anthropic_client(urls):
    http = anthropic.DefaultHttpxClient(verify=_NO_TRUST)
    return anthropic.Anthropic(api_key="k", base_url=urls["ANTHROPIC_BASE_URL"], http_client=http, max_retries=0)


def gemini_client(urls):
    plain = {"verify": _NO_TRUST}
    options = {"client_args": plain, "async_client_args": plain | {"ssl": _NO_TRUST}}
    return genai.Client(api_key="k", http_options={"base_url": urls["GOOGLE_GEMINI_BASE_URL"], **options})


def ask(urls, prompt, system="Be brief.", **options):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
    reply = openai_client(urls).chat.completions.create(**{"model": "gpt-4o", "messages": messages} | options)
    return reply.choices[0].message.content


def says(api, text):
    return {
        "chat": scripted.completion(content=text) | {"usage": {"prompt_tokens": 30, "completion_tokens": 7}},
        "responses": scripted.response(scripted.said(text), id="resp_last"),
        "anthropic": scripted.claude({"type": "text", "text": text}),
        "gemini": scripted.gemini({"text": text}),
    }[api]


def writes(api, path, text="Hello", number=1):
    """A reply that thinks, where the API can, and then calls the tool."""
    arguments, call_id = {"path": str(path), "text": text}, f"call_{number}"
    spelt = {"name": "write", "arguments": json.dumps(arguments)}
    reasoning = {"type": "reasoning", "id": f"rs_{number}", "summary": [{"type": "summary_text", "text": "A file."}]}
    return {
        "chat": says("chat", None)
        | {
            "choices": scripted.completion(tool_calls=[{"id": call_id, "type": "function", "function": spelt}])[
                "choices"
            ]
        },
        "responses": scripted.response(
            reasoning, {"type": "function_call", "id": f"fc_{number}", "call_id": call_id, **spelt}, id=f"resp_{number}"
        ),
        "anthropic": scripted.claude(
            {"type": "thinking", "thinking": f"I will write {path}.", "signature": scripted.SIGNATURE},
            {"type": "tool_use", "id": call_id, "name": "write", "input": arguments},
            stop="tool_use",
        ),
        "gemini": scripted.gemini(
            {"functionCall": {"name": "write", "args": arguments}, "thoughtSignature": scripted.SIGNATURE}
        ),
    }[api]


@dataclass
class Agent:
    """Writes the files that the model asks for, and returns the model's last words."""

    api: str
    streams: bool = False
    system: str = "You write files."
    task: str = "Write a greeting."
    result: str = "Wrote {path}."
    # Whether it leaves earlier turns with the provider.
    chains: bool = False
    options: dict = field(default_factory=dict)
    wrap: object = lambda client: client

    def __call__(self, urls):
        return getattr(self, f"_{self.api}")(urls)

    def write(self, path, text):
        Path(path).write_text(text)
        return self.result.format(path=path)

    def _chat(self, urls):
        api = self.wrap(openai_client(urls)).chat.completions
        messages = [{"role": "system", "content": self.system}, {"role": "user", "content": self.task}]
        tools = [{"type": "function", "function": {"name": "write", "parameters": SCHEMA}}]
        while True:
            request = {"model": "gpt-4o", "messages": messages, "tools": tools} | self.options
            reply = _streamed(api.stream(**request), "get_final_completion") if self.streams else api.create(**request)
            messages.append((message := reply.choices[0].message).model_dump(exclude_none=True))
            if not message.tool_calls:
                return message.content
            for call in message.tool_calls:
                result = self.write(**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def _responses(self, urls):
        api = self.wrap(openai_client(urls)).responses
        request = {"model": "gpt-5", "instructions": self.system, "input": [{"role": "user", "content": self.task}]}
        request |= {"tools": [{"type": "function", "name": "write", "parameters": SCHEMA}]} | self.options
        while True:
            reply = _streamed(api.stream(**request), "get_final_response") if self.streams else api.create(**request)
            results = [
                {"type": "function_call_output", "call_id": c.call_id, "output": self.write(**json.loads(c.arguments))}
                for c in reply.output
                if c.type == "function_call"
            ]
            if not results:
                return reply.output_text
            if self.chains:
                request |= {"input": results, "previous_response_id": reply.id}
            else:
                request["input"] += [*(item.model_dump(exclude_none=True) for item in reply.output), *results]

    def _anthropic(self, urls):
        api = self.wrap(anthropic_client(urls)).messages
        request = {"model": "claude-test", "max_tokens": 99, "system": self.system} | self.options
        request |= {"messages": [{"role": "user", "content": self.task}]}
        request |= {"tools": [{"name": "write", "input_schema": SCHEMA}]}
        while True:
            reply = _streamed(api.stream(**request), "get_final_message") if self.streams else api.create(**request)
            results = [
                {"type": "tool_result", "tool_use_id": block.id, "content": self.write(**block.input)}
                for block in reply.content
                if block.type == "tool_use"
            ]
            if not results:
                return reply.content[-1].text
            request["messages"] += [
                {"role": "assistant", "content": reply.content},
                {"role": "user", "content": results},
            ]

    def _gemini(self, urls):
        client = self.wrap(gemini_client(urls))
        tools = [{"function_declarations": [{"name": "write", "parameters_json_schema": SCHEMA}]}]
        chat = client.chats.create(model="gemini-2.5-flash", config={"system_instruction": self.system, "tools": tools})
        message = self.task
        while True:
            chunks = list(chat.send_message_stream(message)) if self.streams else [chat.send_message(message)]
            message = [
                genai.types.Part.from_function_response(name=call.name, response={"output": self.write(**call.args)})
                for chunk in chunks
                for call in chunk.function_calls or ()
            ]
            if not message:
                return "".join(chunk.text for chunk in chunks)


def _streamed(manager, final):
    with manager as stream:
        return getattr(stream, final)()
