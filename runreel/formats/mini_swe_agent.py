"""mini-swe-agent trajectories: `INSTANCE.traj.json`. Commands are fenced in the reply, or are tool calls."""

import re
from collections.abc import Iterator

from runreel.formats.messages import MessageReader
from runreel.formats.reader import Item
from runreel.formats.transcript import TrajectoryReader, run_id
from runreel.messages.content import text_of
from runreel.messages.message import USER
from runreel.messages.openai_chat import thinking_in
from runreel.messages.reading import is_from_model, reply_in, role_of
from runreel.messages.tools import result_in
from runreel.messages.usage_sources import usage_in_reply
from runreel.schema.events import RawEvent
from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, first_of

_COMMAND = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n(.*?)\n```", re.DOTALL)
_TIMED_OUT = "The last command <command>"


class MiniSweAgentReader(TrajectoryReader, MessageReader):
    name = "mini-swe-agent"
    failure_prefixes = (_TIMED_OUT, "<exception>")

    @staticmethod
    def is_trajectory(record: Record) -> bool:
        is_named = as_str(record.get("trajectory_format")).startswith("mini-swe-agent")
        return is_named or (
            "messages" in record and {"exit_status", "submission"} <= as_dict(record.get("info")).keys()
        )

    def read_trajectory(self, record: Record) -> Iterator[Item]:
        info, listed = as_dict(record.get("info")), as_list(record.get("messages"))
        messages = [message if isinstance(message, dict) else {"value": message} for message in listed]
        first_reply = next((number for number, each in enumerate(messages, 1) if is_from_model(each)), len(messages))
        self.start_session(run_id(record.get("instance_id"), messages[:first_reply]))
        self.start_clock(map(_time_of, messages))
        self.model = as_dict(as_dict(info.get("config")).get("model")).get("model_name")
        yield self.info(version=info.get("mini_version"), instance=record.get("instance_id"))
        self._was_refused = False
        for number, message in enumerate(messages):
            self.move_to(number, _time_of(message))
            yield from self._reply(message) if is_from_model(message) else self._answer(message)
        outcome = info.get("exit_status")
        yield from self.conclude(info.get("submission"), outcome, failed=outcome != "Submitted")

    def _reply(self, message: Record) -> Iterator[RawEvent]:
        extra = as_dict(message.get("extra"))
        response = as_dict(extra.get("response")) or message
        yield self._billed(response, extra)
        if not thinking_in(message):
            yield from self.think(thinking_in(reply_in(response)))
        text = text_of(message.get("content"))
        commands = [action.get("command") for action in as_records(extra.get("actions"))] or _COMMAND.findall(text)
        # A reply with several fenced commands is not run.
        if first_of(message, "tool_calls", "output") or len(commands) != 1:
            yield from self.message(message)
        else:
            yield from self.message(message | {"content": _COMMAND.sub("", text).strip()})
            yield from self.call(None, "bash", {"command": commands[0]})
        self._was_refused = not self.unanswered

    def _billed(self, response: Record, extra: Record) -> RawEvent:
        return self.reply({"response_cost": extra.get("cost")} | usage_in_reply(response), response.get("model"))

    def _answer(self, message: Record) -> Iterator[RawEvent]:
        role, extra = role_of(message), as_dict(message.get("extra"))
        if response := as_dict(extra.get("response")):
            yield self._billed(response, extra)
        if role in (USER, "exit") and self.unanswered:
            yield self.tool_result(result_in(message, None, message.get("content")))
        elif role == "exit" or (role == USER and (self._was_refused or extra.get("interrupt_type") == "FormatError")):
            yield from self.say("system" if role == "exit" else "user", text_of(message.get("content")), folded=True)
        else:
            yield from self.message(message)
        self._was_refused = False


def _time_of(message: Record) -> Json:
    return message.get("timestamp") or as_dict(message.get("extra")).get("timestamp")
