"""One sample of an Inspect AI log, as spans."""

from collections import Counter
from collections.abc import Generator, Iterator

from runreel.errors import InvalidInput, LimitExceeded
from runreel.formats.traces.inspect_messages import message_of, usage_of
from runreel.formats.traces.span_reader import span_between
from runreel.otlp.spans import Span
from runreel.otlp.usage import usage_attributes
from runreel.schema.values import Json, Record, as_count, as_dict, as_list, as_records, as_text, present, weight_of

_ROOT, _ATTACHMENT = "sample", "attachment://"
# A short file can refer to one long text any number of times.
_MOST_CHARACTERS = 2**30
# These repeat the sample's messages and scores, or end a group.
_REPEATS = ("state", "sample_init", "score", "span_end")
_ASIDES = (
    *("sandbox", "store", "logger", "info", "approval", "input", "error", "sample_limit", "compaction", "subtask"),
    *("score_edit", "interrupt", "checkpoint"),
)

Spans = Iterator[Span | InvalidInput]


class Sample:
    def __init__(self, name: str, fields: Record, run: Record) -> None:
        self._name, self._fields, self._run = name, fields, run
        self._pool = as_list(self.resolved(as_dict(fields.get("events_data")).get("messages")))
        # By each of Inspect's spans: its type, and the span of ours that what is in it goes under.
        self._groups: dict[str, tuple[str, str]] = {}
        self._spans: dict[str, Span] = {}
        self._count = self._characters = 0
        self.passed_over: Counter[str] = Counter()
        self.unknown_events: list[str] = []

    def resolved(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {name: self.resolved(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(self.resolved, value))
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            return as_dict(self._fields.get("attachments")).get(value.removeprefix(_ATTACHMENT), value)
        return value

    def spans(self) -> Spans:
        fields = self._fields
        events = as_records(fields.get("events") or as_dict(fields.get("transcript")).get("events"))
        began = fields.get("started_at") or (events[0].get("timestamp") if events else self._run.get("created"))
        root = _agent(self._run.get("task")) | {"session.id": self._name}
        if not any(event.get("event") == "model" for event in events):
            root |= self._without_calls()
            events = [*self._calls_in_messages(began), *events]
        found = [self._span(_ROOT, "", {"timestamp": began}, root, fields.get("error")), *self._of(events, _ROOT)]
        # Groups are listed before what is in them, and last as long.
        for span in reversed(self._spans.values()):
            if parent := self._spans.get(span.parent_id):
                parent.end_ns = max(parent.end_ns, span.end_ns)
        return iter(found)

    def _without_calls(self) -> Record:
        """What the sample itself can say, where events were not kept or it failed before any call."""
        given = self.resolved(self._fields.get("input"))
        totals: Counter[str] = Counter()
        for usage in as_dict(self._fields.get("model_usage")).values():
            totals.update({name: as_count(figure) or 0 for name, figure in as_dict(usage).items()})
        inputs = list(map(message_of, as_records(given))) or as_text(given)
        return {"gen_ai.input.messages": inputs, **usage_attributes(usage_of(dict(totals)))}

    def _calls_in_messages(self, time: Json) -> Iterator[Record]:
        messages = as_records(self._fields.get("messages"))
        for at, message in enumerate(messages):
            if message.get("role") == "assistant":
                output = {"choices": [{"message": message}], "model": message.get("model") or self._run.get("model")}
                yield {"event": "model", "timestamp": time, "input": messages[:at], "output": output}

    def _of(self, events: list[Record], outer: str) -> Spans:
        """Older logs group events between two `step` events, and list those of a tool inside it."""
        steps = [outer]
        for event in events:
            kind, group = as_text(event.get("event")), as_text(event.get("span_id"))
            group_type, parent = self._groups.get(group, ("", steps[-1]))
            self._count += 1
            own = f"{self._count:08d}"
            if kind == "span_begin":
                parent = self._groups.get(as_text(event.get("parent_id")), ("", outer))[1]
                inside = yield from self._group(event, own, parent)
                self._groups[as_text(event.get("id"))] = as_text(event.get("type")), inside
            elif kind == "step" and event.get("action") == "begin":
                steps.append((yield from self._group(event, own, parent)))
            elif kind == "step":
                steps = steps[:-1] or steps
            elif kind == "model":
                yield self._span(own, parent, event, self._model_call(event), event.get("error"))
            elif kind == "tool":
                yield self._span(own, parent, event, self._tool_call(event), event.get("error") or event.get("failed"))
                if group_type == "tool":
                    self._groups[group] = "", own
            elif kind in _REPEATS and not event.get("intermediate"):
                self.passed_over[kind] += 1
            else:
                if kind not in (*_ASIDES, *_REPEATS):
                    self.unknown_events.append(kind or "event")
                kept = {f"inspect.{name}": self.resolved(value) for name, value in event.items() if name != "events"}
                yield self._span(own, parent, event, kept, None)
            yield from self._of(as_records(event.get("events")), own if kind == "tool" else parent)

    def _group(self, event: Record, own: str, parent: str) -> Generator[Span | InvalidInput, None, str]:
        """A scorer is a subagent, which keeps a grader out of the conversation. The outermost agent is the sample's."""
        is_inner = parent != _ROOT or self._groups.get(as_text(event.get("parent_id")), ("",))[0] == "agent"
        if event.get("type") == "scorer" or (event.get("type") == "agent" and is_inner):
            yield self._span(own, parent, event, _agent(event.get("name")), None)
            return own
        return parent

    def _model_call(self, event: Record) -> Record:
        output = as_dict(self.resolved(event.get("output")))
        ranges = [[as_count(bound) or 0 for bound in as_list(each)] for each in as_list(event.get("input_refs"))]
        inputs = as_list(self.resolved(event.get("input")))
        self._spend(inputs)
        for first, last in (each for each in ranges if len(each) == 2):
            self._spend(pooled := self._pool[first:last])
            inputs += pooled
        provider, _, model = as_text(event.get("model")).partition("/")
        # A reply from Inspect's own cache cost nothing.
        usage = usage_of({"total_tokens": 0} if event.get("cache") == "read" else as_dict(output.get("usage")))
        replies = [as_dict(choice.get("message")) for choice in as_records(output.get("choices"))[:1]]
        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": provider if model else None,
            "gen_ai.response.model": output.get("model") or model or provider,
            "gen_ai.input.messages": list(map(message_of, as_records(inputs))),
            "gen_ai.output.messages": list(map(message_of, replies)),
            "gen_ai.tool.definitions": self.resolved(event.get("tools")) or None,
            "llm.invocation_parameters": event.get("config") or None,
            **usage_attributes(usage),
        }

    def _tool_call(self, event: Record) -> Record:
        result = message_of({"role": "tool", "content": self.resolved(event.get("result"))})["content"]
        return {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": as_text(event.get("function")),
            "gen_ai.tool.call.id": event.get("id"),
            "gen_ai.tool.call.arguments": self.resolved(event.get("arguments")),
            "gen_ai.tool.call.result": result if result != "" else None,
        }

    def _spend(self, content: Json) -> None:
        self._characters += weight_of(content)
        if self._characters > _MOST_CHARACTERS:
            raise LimitExceeded(f"A sample's model inputs may come to {_MOST_CHARACTERS // 2**20:,} MiB at most.")

    def _span(self, own: str, parent: str, event: Record, attributes: Record, error: Json) -> Span | InvalidInput:
        stated = as_dict(self.resolved(error))
        failure = as_text(stated.get("message") or ("The call failed." if error is True else error))
        times = event.get("timestamp"), event.get("completed")
        span = span_between((self._name, own, parent), event.get("event", own), times, present(**attributes), failure)
        if isinstance(span, Span):
            self._spans[own] = span
            if traceback := stated.get("traceback") or event.get("traceback"):
                span.events.append({"name": "exception", "attributes": {"exception.stacktrace": traceback}})
        return span


def _agent(name: Json) -> Record:
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": as_text(name)}
