"""SWE-agent trajectories: `INSTANCE.traj`."""

import difflib
import re
import shlex
from collections.abc import Iterator

from runreel.formats.reader import Item
from runreel.formats.transcript import TrajectoryReader, run_id
from runreel.messages.content import text_of
from runreel.messages.message import ASSISTANT, SYSTEM, TOOL, USER
from runreel.messages.tools import read_call
from runreel.schema.events import EventFields, RawEvent
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import (
    Json,
    Record,
    as_dict,
    as_list,
    as_number,
    as_records,
    as_str,
    as_text,
    first_of,
    unpacked,
)

_EDITOR_COMMANDS = ("open", "goto", "scroll_up", "scroll_down", "create", "edit", "insert", "str_replace_editor")
_REJECTIONS = ("Your proposed edit has introduced new syntax error", "Your edit was not applied")
_LINE_EDIT = re.compile(r"edit ([0-9]{1,9}):([0-9]{1,9})[^\n]*\n(.*?)\n?end_of_edit", re.DOTALL)
_NUMBERED_LINE = re.compile(r"^([0-9]{1,9}):(.*?)\r?$", re.MULTILINE)


class SweAgentReader(TrajectoryReader):
    name = "SWE-agent"

    @staticmethod
    def is_trajectory(record: Record) -> bool:
        steps = as_records(record.get("trajectory"))
        has_steps = any({"action", "observation"} <= step.keys() for step in steps)
        return isinstance(record.get("trajectory"), list) and (has_steps or "history" in record)

    def read_trajectory(self, record: Record) -> Iterator[Item]:
        steps, info = record["trajectory"], as_dict(record.get("info"))
        history = as_records(record.get("history") or first_of(steps[-1] if steps else None, "messages", "query"))
        # Nothing names a run, and two tries at one task can begin alike.
        self.start_session(run_id(None, history, [first_of(step, "action") for step in steps]))
        config = as_dict(as_dict(unpacked(record.get("replay_config"))).get("agent"))
        self.model = as_dict(config.get("model")).get("name")
        # The lines of the open file as last shown, from which an edit's diff takes what it replaced.
        self._window: dict[int, str] = {}
        yield self.info(version=info.get("swe_agent_version"), environment=record.get("environment"))
        yield from self._prompts(history)
        asked = [message for message in history if message.get("tool_calls") and not message.get("is_demo")]
        totals, last = _totals(info), next(filter(_is_step, reversed(steps)), None)
        for number, step in enumerate(steps):
            self.move_to(number)
            if _is_step(step):
                yield self.reply(totals if step is last or not totals else {"countedElsewhere": True})
                yield from self._step(step, _take_call(asked, step))
            elif isinstance(step, dict):
                yield self.plain(step.get("type") or "step", step)
            else:
                self.left_out["step that is not an object"] += 1
        # The rest of the history repeats the steps.
        self.move_to("history")
        for message in history:
            if message.get("role") not in (SYSTEM, USER, ASSISTANT, TOOL):
                yield self.plain(first_of(message, "role", "type") or "message", message)
        outcome = as_str(info.get("exit_status"))
        yield from self.conclude(info.get("submission"), outcome, failed=not outcome.startswith("submitted"))

    def _prompts(self, history: list[Record]) -> Iterator[RawEvent]:
        for message in history:
            text = text_of(message.get("content"))
            if message.get("is_demo") or "--- DEMONSTRATION ---" in text:
                yield from self.say("system", text, folded=True)
            elif message.get("role") == SYSTEM:
                yield from self.say("system", text)
            elif message.get("role") == USER:
                yield from self.prompt(text)
            elif message.get("role") in (ASSISTANT, TOOL):
                return

    def _step(self, step: Record, call: Record) -> Iterator[RawEvent]:
        action, observation = as_text(step.get("action")).strip(), as_text(step.get("observation"))
        yield from self.say("assistant", as_text(step.get("thought") if "thought" in step else step.get("response")))
        command = next(iter(action.split(maxsplit=1)), "")
        is_editor = command in _EDITOR_COMMANDS
        asked = read_call(call)
        call_id, name, arguments = asked.id, asked.name, asked.arguments
        if not call:
            name, arguments = command if is_editor else "bash", {"command": action}
        if is_editor:
            shown = self._edit_fields(action, as_dict(unpacked(arguments)), as_dict(unpacked(step.get("state"))))
            yield from self.call(call_id, name, arguments, ToolKind.TEXT_EDITOR, **shown)
        else:
            # The model may have called a tool such as `find_file`, but what ran was this command line.
            yield from self.call(
                call_id, name, arguments, ToolKind.TERMINAL, command=action if name != "bash" else None
            )
        seconds, failed = as_number(step.get("execution_time")), is_editor and observation.startswith(_REJECTIONS)
        if is_editor and not failed:
            self._window = {int(number): line for number, line in _NUMBERED_LINE.findall(observation)}
        yield self.result(None, observation, failed, durationMs=None if seconds is None else round(seconds * 1000))

    def _edit_fields(self, action: str, arguments: Record, state: Record) -> EventFields:
        words = [*_words(action), "", ""]
        named = {"open": words[1], "create": words[1], "str_replace_editor": words[2]}
        path = named.get(words[0]) or as_str(state.get("open_file"))
        header = "@@"
        old: list[str] = []
        new: list[str] = []
        if match := _LINE_EDIT.match(action):
            first, last = int(match[1]), int(match[2])
            old, new = [line for number, line in self._window.items() if first <= number <= last], match[3].split("\n")
            header = f"@@ -{first},{len(old)} +{first},{len(new)} @@"
        elif words[0] in ("edit", "insert"):
            old = as_str(arguments.get("search")).splitlines()
            new = as_str(first_of(arguments, "replace", "text", "replacement_text")).splitlines()
        lines = list(difflib.unified_diff(old, new, n=len(old), lineterm=""))[3:]
        return {"path": path if path != "n/a" else None, "diff": "\n".join([header, *lines]) if lines else None}


def _is_step(step: Json) -> bool:
    return bool(as_dict(step).keys() & {"action", "observation", "response", "thought"})


def _take_call(asked: list[Record], step: Record) -> Record:
    """The call as the model wrote it, which only the history holds."""
    action = as_text(step.get("action")).strip()
    found = next((number for number, each in enumerate(asked) if as_text(each.get("action")).strip() == action), None)
    return {} if found is None else as_dict(next(iter(as_list(asked.pop(found)["tool_calls"])), None))


def _totals(info: Record) -> Record | None:
    """Tokens and cost are recorded for the whole run only, and as 0 in a replay."""
    stats = as_dict(info.get("model_stats"))
    totals = {"inputTokens": stats.get("tokens_sent"), "outputTokens": stats.get("tokens_received")}
    return totals | {"total_cost": stats.get("instance_cost")} if any(totals.values()) else None


def _words(action: str) -> list[str]:
    first_line = action.partition("\n")[0]
    try:
        return shlex.split(first_line)
    except ValueError:
        return first_line.split()
