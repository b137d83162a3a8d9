"""Code mode: the model gives `exec` a script, which calls the real tools. `wait` fetches the rest of a slow one."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

from runreel.analysis import exit_codes
from runreel.analysis.outcomes import status_of
from runreel.analysis.results import unwrap_output
from runreel.schema.events import EventData, RawEvent
from runreel.schema.statuses import ERROR, RUNNING, SUCCESS
from runreel.schema.values import as_dict, as_str, as_text, first_of, present, unpacked

_YIELDED = re.compile(r"Script running with cell ID (\S+)")
_FAILED = ("Script failed", "aborted")
_SUBJECTS = re.compile(r"""\bcmd"?: ?(?:"((?:[^"\\\n]|\\.)+)|['`]([^'`\n]+))|\*\*\* \w{3,6} File: ([^\\\n]+)""")
_SUBJECTS_NAMED = 8
_TOOLS = re.compile(r"\btools\.(\w{1,80})")
# A command can outlive its script, and is only recorded when it ends.
_SCRIPTS_KEPT = 500


@dataclass
class Script:
    start: RawEvent
    # The latest version of the event with its result.
    result: RawEvent | None = None
    cell: str = ""
    ended: int | None = None
    # Whether the model is waiting for it, in its own call or in a `wait`.
    is_awaited: bool = True
    has_calls: bool = False
    has_failed_call: bool = False

    @property
    def is_heading(self) -> bool:
        """A failure that none of its calls accounts for makes it a step, so that the failure is counted."""
        return self.has_calls and (self.has_failed_call or not (self.result and self.result["status"] == ERROR))

    def restated(self) -> RawEvent:
        if self.result:
            self.result = self.result | {"heading": self.is_heading}
            return self.result
        outline = {name: value for name, value in self.start.items() if name not in ("arguments", "description")}
        return outline | {"id": f"{self.start['id']}:heading", "status": RUNNING, "heading": True}


class Scripts:
    """Nothing here looks ahead: an event that turns out wrong is revised, so a followed log ends as an imported one."""

    def __init__(self, records_commands: bool) -> None:
        self._records_commands = records_commands
        self._latest: deque[Script] = deque(maxlen=_SCRIPTS_KEPT)
        # By the id of its own call or of a `wait`, until that is answered.
        self._by_call: dict[str, Script] = {}

    @property
    def is_any_open(self) -> bool:
        return bool(self._by_call)

    def begin(self, start: RawEvent) -> None:
        self._latest.append(script := Script(start))
        self._by_call[start["actionId"]] = script

    def resume(self, wait: RawEvent) -> RawEvent:
        """A `wait` that names no script of this log stays an ordinary step."""
        cell = as_text(first_of(wait.get("arguments"), "cell_id"))
        if not (script := next((each for each in reversed(self._latest) if each.cell == cell != ""), None)):
            return wait
        self._by_call[wait["actionId"]], script.is_awaited = script, True
        return wait | present(heading=True, description=script.start.get("description"))

    def answer(self, result: RawEvent) -> Iterator[RawEvent]:
        """Takes the result of any call."""
        text = as_str(result.get("result"))
        if not (script := self._by_call.pop(as_text(result.get("actionId")), None)):
            yield result | self._failure_in(text) if text.startswith(_FAILED[0]) else result
            return
        yielded, script.is_awaited = _YIELDED.match(text), False
        if yielded:
            script.cell = yielded[1]
        else:
            script.ended = result["timestamp"]
        if script.result is None:
            script.result = result | self._failure_in(text)
        else:
            yield result | {"status": SUCCESS}
            if yielded and not self._failure_in(text):
                return
            # The script's step gets the outcome, which the model only saw as that of the `wait`.
            outcome = {"timestamp": result["timestamp"], "result": text, "unseen": True, **self._failure_in(text)}
            script.result = script.result | outcome
        yield script.restated() if script.has_calls else script.result

    def caller(self, began: int | None, command: str) -> Script | None:
        """An inner call does not name its script. Those of one reply run one after another."""
        running = [each for each in self._latest if each.ended is None]
        if began is not None:
            then = [each for each in self._latest if each.start["timestamp"] <= began <= (each.ended or began)]
            running = then or running

        def likelihood(script: Script) -> tuple[bool, bool, int]:
            is_named = command != "" and command in as_text(script.start.get("arguments"))
            is_active = script.is_awaited or script.ended is not None
            return is_named, is_active, script.start["timestamp"] * (-1 if is_active else 1)

        return max(running, key=likelihood, default=self._latest[-1] if self._latest else None)

    @staticmethod
    def note_call(script: Script, result: RawEvent) -> Iterator[RawEvent]:
        was_heading = script.is_heading
        script.has_calls = True
        script.has_failed_call |= status_of(cast(EventData, result)) == ERROR
        if script.is_heading != was_heading:
            yield script.restated()

    def _failure_in(self, text: str) -> RawEvent:
        if text.startswith(_FAILED):
            cause = unwrap_output(text).output.rpartition("Script error:")[2].strip()
            return present(status=ERROR, errorMsg=cause or None)
        # Where commands are not recorded, what the script printed is all there is to go by.
        if not self._records_commands and (printed := exit_codes.IN_CODEX_SCRIPT.search(text)):
            return {"status": ERROR, "exitCode": int(printed[1])}
        return {}


def gist_of(source: str) -> str | None:
    """The commands and files that a script spells out or, failing that, its tools. Each whole, lest a secret be cut."""
    subjects = [_unescaped(found[1]) if found[1] else found[2] or found[3] for found in _SUBJECTS.finditer(source)]
    return " · ".join(list(dict.fromkeys(subjects or _TOOLS.findall(source)))[:_SUBJECTS_NAMED]) or None


def _unescaped(literal: str) -> str:
    return as_str(as_dict(unpacked(f'{{"text": "{literal}"}}')).get("text")) or literal
