"""The Agent Trajectory Interchange Format, version 1, which Harbor writes as `trajectory.json`."""

from collections.abc import Iterator

from runreel.formats.reader import Item
from runreel.formats.transcript import TrajectoryReader, run_id
from runreel.messages.attachments import attachments_in
from runreel.messages.content import text_of
from runreel.schema.events import RawEvent
from runreel.schema.values import Record, as_dict, as_list, as_records, as_str, as_text, first_of, unpacked

# Harbor's converter for Claude Code appends this to what the model saw.
_APPENDED = "\n\n[metadata] {"


class AtifReader(TrajectoryReader):
    name = "ATIF"

    @staticmethod
    def is_trajectory(record: Record) -> bool:
        is_named = as_str(record.get("schema_version")).upper().startswith("ATIF-V")
        return isinstance(record.get("steps"), list) and (is_named or {"agent", "session_id"} <= record.keys())

    def read_trajectory(self, record: Record) -> Iterator[Item]:
        steps, agent = as_records(record["steps"]), as_dict(record.get("agent"))
        # A run's subagents and continuations share its `session_id`.
        first_own = next((n for n, step in enumerate(steps, 1) if _is_own_reply(step)), len(steps))
        self.start_session(run_id(record.get("session_id"), record.get("trajectory_id"), steps[:first_own]))
        self.start_clock(step.get("timestamp") for step in steps)
        yield self.info(agent=agent.get("name"), version=agent.get("version"), notes=record.get("notes"))
        yield from self._trajectory(record, "")
        if not self.counted:
            totals = as_dict(record.get("final_metrics"))
            self.move_to("totals")
            yield from self.catch_up({name.removeprefix("total_"): count for name, count in totals.items()})

    def _trajectory(self, trajectory: Record, prefix: str) -> Iterator[RawEvent]:
        embedded = as_records(trajectory.get("subagent_trajectories"))
        previous: Record = {}
        for number, step in enumerate(as_list(trajectory.get("steps"))):
            if not isinstance(step, dict):
                self.left_out["step that is not an object"] += 1
            elif prefix and step.get("is_copied_context"):
                self.passed_over["step copied from the parent agent"] += 1
            else:
                record_id = f"{prefix}{number}"
                self.move_to(record_id, step.get("timestamp"))
                self.model = step.get("model_name") or as_dict(trajectory.get("agent")).get("model_name")
                yield from self._words(step, previous)
                yield from self._calls(step, record_id, embedded)
                yield from self._unknown_in(step, record_id)
                previous = step
        for number, unclaimed in enumerate(embedded):
            yield from self._subagent(unclaimed, f"{prefix}subagent-{number}", None)

    def _words(self, step: Record, previous: Record) -> Iterator[RawEvent]:
        text, attachments = text_of(step.get("message")), attachments_in(step.get("message"))
        if _source_of(step) == "user":
            yield from self.prompt(text, attachments)
        elif _source_of(step) == "system":
            yield from self.say("system", text, attachments)
        else:
            # Converters split one reply into a step for its words and one for each call, and repeat its reasoning.
            calls = as_records(step.get("tool_calls"))
            is_filler = any(text == f"Executed {c.get('function_name')} {c.get('tool_call_id')}" for c in calls)
            continues = is_filler and _source_of(previous) == "agent" and not step.get("metrics")
            if not continues and step.get("llm_call_count") != 0:
                yield self.reply(step.get("metrics"))
            if step.get("reasoning_content") != previous.get("reasoning_content"):
                yield from self.think(as_text(step.get("reasoning_content")))
            yield from self.say("assistant", "" if is_filler else text, attachments)

    def _unknown_in(self, step: Record, record_id: str) -> Iterator[RawEvent]:
        self.move_to(f"{record_id}:unknown")
        if not step.keys() & {"message", "tool_calls", "observation", "reasoning_content", "metrics"}:
            yield self.plain(first_of(step, "type", "source") or "step", step)
        results = as_records(as_dict(step.get("observation")).get("results"))
        for content in (step.get("message"), *(result.get("content") for result in results)):
            for part in as_records(content):
                if not (text_of([part]) or attachments_in([part]) or part.get("type") in ("text", "image")):
                    yield self.plain(part.get("type") or "part", part)
        for result in results:
            if result and not result.keys() & {"content", "source_call_id", "subagent_trajectory_ref"}:
                yield self.plain(result.get("type") or "result", result)
        for call in as_records(step.get("tool_calls")):
            if not call.get("function_name"):
                yield self.plain(call.get("type") or "call", call)

    def _calls(self, step: Record, record_id: str, embedded: list[Record]) -> Iterator[RawEvent]:
        self.unanswered = []
        for call in as_records(step.get("tool_calls")):
            yield from self.call(call.get("tool_call_id"), call.get("function_name"), call.get("arguments"))
        results = as_records(as_dict(step.get("observation")).get("results"))
        named = [as_text(result.get("source_call_id")) for result in results]
        waiting = [call_id for call_id in self.unanswered if call_id not in named]
        if len(waiting) > 1 and named == [""]:
            # Terminus types several commands and then reads the screen once.
            yield from (self.result(call_id, "") for call_id in waiting[:-1])
            waiting = waiting[-1:]
        for number, (call_id, result) in enumerate(zip(named, results, strict=True)):
            call_id = call_id or (waiting.pop(0) if waiting else "")
            for place, reference in enumerate(as_records(result.get("subagent_trajectory_ref"))):
                yield from self._reference(reference, embedded, f"{record_id}.{number}.{place}", call_id or None)
            self.move_to(f"{record_id}.{number}")
            text, attachments = _content_of(result)
            if call_id:
                flags = (first_of(each.get("extra"), "tool_result_is_error", "is_error") for each in (result, step))
                failed = next((flag for flag in flags if flag is not None), False) is True
                yield self.result(call_id, text, failed, attachments=attachments)
            else:
                yield from self.say("system", text, attachments)

    def _reference(
        self, reference: Record, embedded: list[Record], record_id: str, call_id: str | None
    ) -> Iterator[RawEvent]:
        name = "trajectory_id" if reference.get("trajectory_id") else "session_id"
        found = next((each for each in embedded if each.get(name) == reference.get(name)), None)
        if found is None:
            self.move_to(record_id)
            where = as_text(first_of(reference, "trajectory_path", "trajectory_id", "session_id"))
            yield from self.say("system", f"A subagent's steps are in another file: `{where}`")
        else:
            embedded.remove(found)
            yield from self._subagent(found, record_id, call_id)

    def _subagent(self, trajectory: Record, record_id: str, call_id: str | None) -> Iterator[RawEvent]:
        outer = self.scope, self.reply_id
        agent_id = as_text(first_of(trajectory, "trajectory_id", "session_id")) or record_id
        self.scope = {"agentId": agent_id, "parentActionId": call_id}
        yield from self._trajectory(trajectory, f"{record_id}/")
        self.scope, self.reply_id = outer


def _source_of(step: Record) -> str:
    source = as_str(step.get("source")).strip().lower()
    if source in ("user", "agent", "system"):
        return source
    return "agent" if source == "assistant" or first_of(step, "tool_calls", "metrics") else "system"


def _is_own_reply(step: Record) -> bool:
    return _source_of(step) == "agent" and not step.get("is_copied_context")


def _content_of(result: Record) -> tuple[str, list[Record] | None]:
    content = result.get("content")
    if not isinstance(content, str):
        attachments = attachments_in(content)
        return text_of(content) or ("" if attachments else as_text(content or None)), attachments
    text, appended, metadata = content.rpartition(_APPENDED)
    if appended and isinstance(unpacked("{" + metadata), dict):
        content = text
    # An image block may have been serialised into the text.
    attachments = attachments_in([unpacked(content)]) if content.startswith('{"type": "image"') else None
    return "" if attachments else content, attachments
