"""Records model calls from their requests and replies, whatever carried them."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeGuard

from runreel.messages.message import ASSISTANT, Media, Message, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.parameters import tool_choice_in
from runreel.messages.replies import Reply, Request
from runreel.messages.replies.kept import kept_reply
from runreel.recording.base_recorder import BaseRecorder
from runreel.recording.faults import never_raises
from runreel.recording.providers.prompts import Prompts
from runreel.recording.providers.requests import newest_messages, without_credentials
from runreel.recording.providers.steps import Steps
from runreel.schema.event_types import EventType
from runreel.schema.values import Record, present


class Traffic:
    """One for a recorder, since a conversation can move from one of its clients to another."""

    def __init__(self, recorder: BaseRecorder, is_only_witness: bool = False) -> None:
        """`is_only_witness` says that the program records nothing itself, so a step need not wait for its result."""
        self.recorder, self.is_only_witness = recorder, is_only_witness
        self.steps = Steps(recorder.narration)
        self.prompts = Prompts(recorder.narration)
        # By the id of their reply: the calls that go on at the provider.
        self.in_background: dict[str, Exchange] = {}
        self._folder: str | None = None

    def new_folder(self) -> str | None:
        """The working folder, unless an earlier call has given it. A rerun elsewhere moves the paths that are in it."""
        with suppress(OSError):
            if (folder := str(Path.cwd())) != self._folder:
                self._folder = folder
                return folder
        return None


class Exchange:
    """One model call. Give its `reply` what arrives, and then `finish`."""

    def __init__(
        self,
        traffic: Traffic,
        reply_type: type[Reply],
        request: Request,
        provider: str | None,
        fields: Record | None = None,
        is_aside: bool = False,
    ) -> None:
        """`is_aside` says that it is known to be a side call, whose input is not the user's."""
        self.calls: list[ToolCall] = []
        self.reply = reply_type()
        # For both of the call's records.
        self.fields = dict(fields or {})
        self._traffic, recorder = traffic, traffic.recorder
        self._write, self._agent = recorder.writer(), recorder.agent
        self._began = recorder.narration.now()
        self._provider = provider
        # A call that is forced is how a program asks for an answer in JSON, and may never be run.
        choice = tool_choice_in(request.parameters)
        self._starts_steps = traffic.is_only_witness and not (choice.name or choice.mode == "required")
        self._is_aside = is_aside
        if not is_aside:
            self._record_input(request)
        fields = present(
            api=reply_type.api,
            provider=provider,
            workingFolder=traffic.new_folder(),
            tools=without_credentials(request.tools) or None,
            parameters=without_credentials(request.parameters) or None,
        )
        self._call = recorder.model_call(request.model, request.messages, **fields | self.fields)

    @never_raises
    def _record_input(self, request: Request) -> None:
        newest = newest_messages(request.messages)
        self._traffic.steps.take_results(newest)
        for message in self._traffic.prompts.unrecorded(request, newest, self._agent):
            said = present(content=message.text, attachments=message.attachments)
            self._write(EventType.CHAT, sender="user", **said, fromModelInput=True)

    @never_raises
    def finish(self, error: object = None, is_cut_short: bool = False) -> None:
        """Only the first outcome counts. A reply that goes on in the background has none yet."""
        call, reply = self._call, self.reply
        if not call.is_open:
            return
        if reply.is_pending:
            self._traffic.in_background[reply.id] = self
            return
        self._traffic.in_background.pop(reply.id, None)
        call.usage, call.model = reply.usage or None, reply.model or call.model
        call.fields |= self.fields | present(
            provider=self._provider,
            responseId=reply.id or None,
            stop_reason=reply.stop_reason,
            incomplete=(is_cut_short and not reply.stop_reason) or None,
        )
        self._record_reply()
        if not (error := error or reply.error) and not self._is_aside:
            self._traffic.prompts.note_reply(self._agent)
        call.finish(error)
        if self._starts_steps and not error and (reply.stop_reason or not is_cut_short):
            self._traffic.steps.start(self.calls)

    @never_raises
    def _record_reply(self) -> None:
        call, message = self._call, self.reply.message
        unnamed = [part for part in message.parts if isinstance(part, ToolCall) and not part.id]
        for at, part in enumerate(unnamed):
            part.id = f"{call.call_id}_{at}"
        call.content, self.calls = message.text, message.calls
        call.tool_calls = [{"id": each.id, "name": each.name or None, "args": each.arguments} for each in message.calls]
        events = [event | {"callId": call.call_id} for event in self._events_of(message)]
        if any(event["type"] == EventType.CHAT for event in events):
            call.fields["saidApart"] = True
        for event in events:
            self._write(event["type"], **{name: value for name, value in event.items() if name != "type"})
        self._traffic.steps.expect(message, call.call_id, self._write, self._agent, self._began)
        if body := self.reply.body:
            own = {"type": EventType.LLM_CALL, "output": call.content, "tool_calls": call.tool_calls}
            call.fields["reply"] = kept_reply(body, [*events, own], self.reply.echoed_fields)

    def _events_of(self, message: Message) -> Iterator[Record]:
        """A call's row is where it began. So words that came after thinking or a step need rows of their own."""
        last_words = max((at for at, part in enumerate(message.parts) if isinstance(part, Text)), default=0)
        is_said_apart = any(
            isinstance(part, Thinking) or _is_providers_step(part) for part in message.parts[:last_words]
        )
        for part in message.parts:
            if isinstance(part, Thinking):
                yield {"type": EventType.EXPLANATION, "content": part.text}
            elif isinstance(part, Text) and is_said_apart:
                yield {"type": EventType.CHAT, "sender": ASSISTANT, "content": part.text}
            elif isinstance(part, Media):
                yield from (file | {"type": EventType.ATTACHMENT} for file in part.attachments)
            elif _is_providers_step(part):
                yield from self._traffic.steps.run_by_provider(part)


def _is_providers_step(part: Part) -> TypeGuard[ToolCall | ToolResult]:
    return isinstance(part, ToolResult) or (isinstance(part, ToolCall) and part.provider_only)
