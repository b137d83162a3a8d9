"""Lists of OpenAI or Anthropic messages: bare, one a line, or inside request bodies, logs and benchmark records."""

from collections.abc import Iterator

from runreel.formats.foreign import is_foreign, unread_fields
from runreel.formats.messages import MessageReader
from runreel.formats.reader import Item, Origin, content_id
from runreel.formats.transcript import run_id
from runreel.messages.content import text_of
from runreel.messages.message import SYSTEM
from runreel.messages.reading import is_from_model, reply_in, role_of
from runreel.messages.usage_sources import usage_in_reply
from runreel.schema.event_types import EventType
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, first_of, present, unpacked

_LISTS = ("messages", "traj", "input", "conversation", "history", "trajectory")
_LABELS = ("instance_id", "task_id", "trial", "custom_id")
_RECORDS_JUDGED = 2000


class ChatMessagesReader(MessageReader):
    name = "OpenAI or Anthropic messages"
    plain_records = ("error",)

    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self._session_ids: set[str] = set()
        self._marks: list[str] = []
        self._labels: Record = {}
        self._is_replying = False
        # The tool calls in a logged response. Only a later request shows that they were run.
        self._requested: list[RawEvent] = []

    @classmethod
    def recognises(cls, sample: list[Json]) -> bool:
        lists = [[record] if _is_message(record) else _messages_in(record) for record in sample]
        # What holds no message counts too, since it may be most of the log.
        records = [each for record, found in zip(sample, lists, strict=True) for each in found or [record]]
        return any(lists) and not is_foreign(as_records(records[:_RECORDS_JUDGED]))

    @classmethod
    def can_begin(cls, sample: list[Json]) -> bool:
        return not all(_is_message(record) and role_of(as_dict(record)) == SYSTEM for record in sample)

    def read(self, record: Json) -> Iterator[Item]:
        if not _is_message(record) and (messages := _messages_in(record)):
            yield from self._conversation(as_dict(record), messages)
        elif not isinstance(record, dict) or not (self._session_ids or any(map(_is_message, self.origin.sample))):
            self.left_out["record that holds no messages"] += 1
        else:
            if not self._session_ids:
                yield self._begin({}, as_records(self.origin.sample))
            yield from self._next_message(record, record)

    def finish(self) -> Iterator[Item]:
        for call in self._requested:
            asked = {
                "name": call["tool"],
                "arguments": call.get("arguments"),
                "timeEstimated": call.get("timeEstimated"),
            }
            yield {name: call[name] for name in ("sessionId", "timestamp")} | present(
                type=EventType.TOOL_REQUESTED, id=f"{call['id']}:requested", **asked
            )
        self._requested = []

    def _conversation(self, record: Record, messages: list[Json]) -> Iterator[Item]:
        request, response = _request_in(record), as_dict(unpacked(record.get("response")))
        response = as_dict(response.get("body")) or response
        if (usage := usage_in_reply(response)) and (cost := first_of(record, "cost", "response_cost")):
            response = response | {"usage": {"response_cost": cost} | usage}
        system = first_of(request, "system", "instructions")
        reply = reply_in(response)
        listed = [*([{"role": SYSTEM, "content": system}] if system else []), *messages, *([reply] if reply else [])]
        whole = [message if isinstance(message, dict) else {"value": message} for message in listed]
        labels = present(**{name: record.get(name) for name in _LABELS})
        known = len(self._marks)
        # In a log of requests, each one repeats the conversation so far.
        continues = 0 < known < len(whole) and labels == self._labels and list(map(_mark, whole[:known])) == self._marks
        if continues:
            yield from self._requested
            self._requested = []
        else:
            yield from self.finish()
            yield self._begin(labels, whole, reward=record.get("reward"))
        self.model = first_of(request, "model") or response.get("model") or self.model
        for message in whole[len(self._marks) :]:
            for event in self._next_message(message, response if message is reply else message):
                if message is reply and event["type"] == EventType.TOOL_USED and event["status"] == "start":
                    self._requested.append(event)
                else:
                    yield event
        self.move_to(f"{len(whole)}:after")
        if error := first_of(response, "error") or record.get("error"):
            yield self.plain("error", error, folded=False)
        yield from self.catch_up(record.get("usage"))

    def _begin(self, labels: Record, messages: list[Record], **metadata: Json) -> Item:
        # Runs often share their prompts. The first call's id is the earliest thing that tells them apart.
        end = next((number for number, message in enumerate(messages, 1) if _call_ids(message)), len(messages))
        session_id = run_id(first_of(labels, *_LABELS), labels, list(map(_mark, messages[:end])))
        if session_id in self._session_ids:
            session_id = content_id(session_id, len(self._session_ids))
        self._session_ids.add(session_id)
        self.start_session(session_id)
        self.start_clock(message.get("timestamp") for message in messages)
        self._marks, self._labels, self._is_replying = [], labels, False
        return self.info(**labels, **metadata)

    def _next_message(self, message: Record, response: Record) -> Iterator[RawEvent]:
        self.move_to(len(self._marks), message.get("timestamp"))
        self._marks.append(_mark(message))
        # The Responses API gives one reply as several items.
        if is_from_model(message) and not (self._is_replying and "type" in message and "usage" not in response):
            yield self.reply(usage_in_reply(response), response.get("model"))
        self._is_replying = is_from_model(message)
        yield from self.message(message)
        for name in unread_fields(message):
            yield self.plain(name, message[name])


def _is_message(record: Json) -> bool:
    fields = as_dict(record)
    return bool(as_str(fields.get("role"))) and any(name in fields for name in ("content", "tool_calls"))


def _request_in(record: Record) -> Record:
    request = as_dict(unpacked(record.get("request"))) or record
    return as_dict(unpacked(request.get("body"))) or request


def _messages_in(record: Json) -> list[Json]:
    request = _request_in(as_dict(record))
    candidates = [record, *(unpacked(request.get(name)) for name in _LISTS)]
    return next((found for found in candidates if isinstance(found, list) and any(map(_is_message, found))), [])


def _call_ids(message: Record) -> list[Json]:
    """Session ids are made from these, so they must not change as `read_message` learns more forms."""
    content = message.get("content")
    blocks = [block for block in as_records(content) or [as_dict(content)] if block.get("type") == "tool_use"]
    ids = [call.get("id") for call in (*as_records(message.get("tool_calls")), *blocks)]
    return list(filter(None, [*ids, message.get("call_id")]))


def _mark(message: Record) -> str:
    """The same for a reply as the provider sent it and as the next request repeats it."""
    return content_id(role_of(message), text_of(message.get("content")), _call_ids(message))
