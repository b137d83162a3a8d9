"""Builds small Claude Code transcripts."""

import json
from copy import deepcopy


class Log:
    """Each line follows the one before, a second later, unless it is given a `parentUuid`."""

    def __init__(self, session="run", prefix="", second=0, **shared):
        self.lines, self.last = [], None
        self._prefix, self._second, self._shared = prefix or session, second, {"sessionId": session, **shared}

    def add(self, kind, **fields):
        self._second += 1
        name, time = f"{self._prefix}-{self._second}", f"2026-03-04T10:{self._second // 60:02}:{self._second % 60:02}Z"
        self.lines.append(
            {"type": kind, "uuid": name, "parentUuid": self.last, "timestamp": time} | self._shared | fields
        )
        self.last = name
        return self

    def note(self, kind, **fields):
        self.lines.append({"type": kind, "sessionId": self._shared["sessionId"], **fields})
        return self

    def ask(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def reply(self, block, stop="end_turn", reply=None, model="claude-sonnet-4-5", **fields):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        usage = {"input_tokens": 10, "output_tokens": 2, "cache_creation_input_tokens": 4}
        usage["cache_creation"] = {"ephemeral_1h_input_tokens": 4}
        message = {"role": "assistant", "id": reply or f"reply-{self._prefix}-{self._second}", "content": [block]}
        return self.add("assistant", message=message | {"model": model, "stop_reason": stop, "usage": usage}, **fields)

    def call(self, call, name="Bash", reply=None, **arguments):
        return self.reply({"type": "tool_use", "id": call, "name": name, "input": arguments}, "tool_use", reply)

    def answer(self, call, text, failed=False, **fields):
        return self.ask([{"type": "tool_result", "tool_use_id": call, "content": text, "is_error": failed}], **fields)

    def turn(self, word):
        return self.ask(f"ask-{word}").call(word, command=word).answer(word, f"out-{word}").reply(f"said-{word}")

    def refused(self):
        return self.reply("API Error: 529", "stop_sequence", model="<synthetic>", isApiErrorMessage=True)

    def copy(self, session, second, prefix="", **fields):
        other = Log(session, prefix, second, **{name: value for name, value in fields.items() if name != "forkedFrom"})
        other.lines = [line | {"sessionId": session} | fields for line in deepcopy(self.lines)]
        other.last = self.last
        return other

    @property
    def data(self):
        return "".join(json.dumps(line) + "\n" for line in self.lines).encode()


def write(folder, logs):
    for name, log in logs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(log.data)
    return folder


def eventful():
    """A session, its side question and its fork. `claude_logs_version_1.json` has the events that version 1 made."""
    run = Log().turn("one")
    aside = run.copy("run", 4, "aside", isSidechain=True, agentId="aside_question-1")
    aside.ask("<system-reminder>This is a side question.</system-reminder>\n\nask-aside").reply("said-aside")
    fork = run.copy("fork", 50, forkedFrom={"sessionId": "run"}).turn("forked")
    kept = run.last
    run.turn("undone").note("custom-title", customTitle="Named")
    run.ask("ask-two", parentUuid=kept).call("two", command="two").answer("two", "out-two")
    run.add("attachment", attachment={"type": "queued_command", "prompt": "ask-queued", "commandMode": "prompt"})
    run.refused()
    return {"run.jsonl": run, "run/subagents/agent-aside_question-1.jsonl": aside, "fork.jsonl": fork}
