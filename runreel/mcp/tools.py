"""The tools: what an agent is told of each, and what it may send."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from jsonschema import Draft202012Validator

from runreel.analysis.resuming.request import FORMATS
from runreel.errors import InvalidInput
from runreel.mcp import answers
from runreel.mcp.fitting import keys_in
from runreel.mcp.replies import Answer, is_index, reply_at, reply_with, value_at
from runreel.runs.asking import FACETS, OF_SEARCH, OF_SESSIONS, Filter, Source
from runreel.schema.values import Record, clean, one_line

_TYPES: dict[type, Record] = {
    str: {"type": "string", "maxLength": 2000},
    int: {"type": "integer", "minimum": 0},
    bool: {"type": "boolean"},
}
_NAMED_BY = "A session's id, external id or link."
_SESSION = Filter("session", _NAMED_BY)
_LIMIT = Filter("limit", "The most to list.", int)
_CUT = Filter("path", "A `cut` from an earlier reply, to read that value.")
_PAGING = (Filter("offset", "As the last reply says, for the next page.", int), _CUT)


@dataclass(frozen=True)
class Tool:
    name: str
    answer: Callable[[Source, Record], Answer]
    description: str
    arguments: Sequence[Filter]
    required: Sequence[str] = ()
    # What its pages are pages of.
    lists: str = ""
    choices: dict[str, Sequence[str]] = field(default_factory=dict)

    @property
    def schema(self) -> Record:
        """Flat, with no unions or references, which some models' APIs refuse."""
        properties = {each.name: _TYPES[each.type] | {"description": each.help} for each in self.arguments}
        for name, values in self.choices.items():
            properties[name]["enum"] = list(values)
        return {"type": "object", "properties": properties, "required": [*self.required], "additionalProperties": False}

    def call(self, source: Source, sent: Record) -> str:
        arguments = self._checked(sent)
        if "path" not in arguments:
            if arguments.get("offset") and not self.lists and _CUT in self.arguments:
                raise InvalidInput("Here `offset` goes with `path`.")
            return reply_with(self.answer(source, arguments))
        path, offset = "/" + arguments.pop("path").removeprefix("/"), arguments.pop("offset", 0)
        name, index, *_ = *keys_in(path), ""
        is_of_item = name == self.lists and is_index(index)
        answer = self.answer(source, arguments | ({"offset": int(index)} if is_of_item else {}))
        at, item = next(iter(answer.items), (None, None)) if is_of_item else (None, None)
        whole = answer.fields if at is None else {name: {str(at): item}}
        return reply_at(value_at(whole, path), path, offset)

    def _checked(self, sent: Record) -> Record:
        # Models send null or "" for what they mean to leave out.
        arguments = {name: value for name, value in clean(sent).items() if value not in (None, "")}
        if unknown := sorted(arguments.keys() - self.schema["properties"].keys()):
            known = ", ".join(self.schema["properties"])
            raise InvalidInput(f"{self.name} has no argument {one_line(unknown[0], 60)!r}. It takes: {known}.")
        for error in Draft202012Validator(self.schema).iter_errors(arguments):
            cause = "It is too long." if error.validator == "maxLength" else f"{one_line(error.message, 300)}."
            raise InvalidInput(f"`{error.path[0]}`: {cause}" if error.path else cause)
        return {name: int(value) if isinstance(value, float) else value for name, value in arguments.items()}


TOOLS = (
    Tool(
        "list_sessions",
        answers.sessions,
        "List recorded agent runs, the newest first, with their status, steps, failures, tokens and cost.",
        (*OF_SESSIONS, _LIMIT, *_PAGING),
        lists="sessions",
    ),
    Tool(
        "search",
        answers.search,
        "Search messages, commands, output, paths and errors in all sessions, the newest first. "
        "With only filters on steps, list the steps that match. Open a hit with get_step.",
        (
            Filter("q", "Words that must all be there. Quotation marks keep a phrase together."),
            *OF_SEARCH,
            _LIMIT,
            Filter("before", "As the last reply says, for the next page.", int),
            *_PAGING,
        ),
        lists="results",
    ),
    Tool(
        "list_failure_groups",
        answers.failure_groups,
        "What keeps failing across sessions: failed steps grouped by tool and error, the largest group first, "
        "with counts, a trend, first and last seen, versions, and examples to open with get_step.",
        (
            Filter("days", "How many days back, with today. 30, if left out.", int),
            Filter("tz", "The time zone of the days, such as Asia/Kolkata."),
            Filter("tool", "Exactly this tool's name."),
            Filter("q", "Part of the message or the tool's name."),
            Filter("state", "Only groups that are: open, resolved, ignored or returned."),
            Filter("order", "By count, sessions or lastSeen."),
            *FACETS,
            _LIMIT,
            *_PAGING,
        ),
        lists="groups",
    ),
    Tool(
        "get_summary",
        answers.summary,
        "One session at a glance: totals, findings, prompts and answers, changed files, time and cost.",
        (_SESSION, *_PAGING),
        ["session"],
    ),
    Tool(
        "get_failures",
        answers.failures,
        "What went wrong in one session, in order, each with its seq and the line that says why. "
        "The kinds: failure (of a step), model (of a model call), error (of the run), loop, unanswered, stale.",
        (_SESSION, Filter("kind", "Only this kind."), _LIMIT, *_PAGING),
        ["session"],
        "failures",
    ),
    Tool(
        "get_scores",
        answers.scores,
        "How evaluators and people judged a session or its steps: each score's name, value and comment.",
        (_SESSION, _LIMIT, *_PAGING),
        ["session"],
        "scores",
    ),
    Tool(
        "list_steps",
        answers.steps,
        "A session's tool calls in order, a line each. For those around step number N, give an offset of N - 5.",
        (
            _SESSION,
            Filter("failed", "Only those that failed, or did not.", bool),
            Filter("tool", "Only this tool, by name or kind."),
            Filter("minMs", "Only those that took at least this many milliseconds.", int),
            _LIMIT,
            *_PAGING,
        ),
        ["session"],
        "steps",
    ),
    Tool(
        "get_step",
        answers.step,
        "One step with its arguments and output, or one message. Of a long output, the start and the ending.",
        (
            _SESSION,
            Filter("seq", "The seq of any of its events, as other tools give it. Not a step's number.", int),
            Filter("part", "Only this: a step's arguments or output, a message's text, or the raw event."),
            Filter("offset", "The character to begin at.", int),
            Filter("find", "Begin near the next match of this text, at or after offset."),
        ),
        ["session", "seq"],
        choices={"part": ("arguments", "output", "text", "event")},
    ),
    Tool(
        "compare_sessions",
        answers.comparison,
        "Two runs aligned by content: their figures side by side, and the steps and messages that differ, with diffs.",
        (Filter("a", _NAMED_BY), Filter("b", _NAMED_BY), *_PAGING),
        ["a", "b"],
        "differences",
    ),
    Tool(
        "get_resume_messages",
        answers.messages,
        "The conversation up to a seq, as the messages from which a model can carry on. "
        "For the last ones, give an offset near `total`.",
        (
            _SESSION,
            Filter("upto", "The last seq to include. All, if left out.", int),
            Filter("format", "Whose API the messages are for."),
            Filter("retry", "Leave out the model's last reply and its calls, to take that step again.", bool),
            Filter("continue", "A last user message, or `true` for a standard one."),
            *_PAGING,
        ),
        ["session"],
        "messages",
        {"format": FORMATS},
    ),
)
