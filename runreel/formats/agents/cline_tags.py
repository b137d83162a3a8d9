"""The tags in which Cline and Roo Code write calls, results and the user's words."""

import re
from collections.abc import Iterator

from runreel.formats.agents.base import between
from runreel.messages.message import Part, Text, Thinking, ToolCall
from runreel.schema.tool_kinds import ToolKind
from runreel.schema.values import Record

TOOLS = {
    ToolKind.TEXT_EDITOR: """search_files list_code_definition_names apply_diff insert_content search_and_replace
        search_replace codebase_search new_rule""",
    ToolKind.TERMINAL: "read_command_output",
    ToolKind.BROWSER: "browser_action",
    ToolKind.NEED_ACCEPT: "ask_followup_question",
    ToolKind.PLAN: "update_todo_list",
    ToolKind.SUBAGENT: "new_task use_subagents",
}
# Calls that only speak to the user, and end the turn.
ANSWERS = ("attempt_completion", "plan_mode_respond", "plan_mode_response")
TYPED = ("task", "user_message", "feedback", "answer")
_OTHERS = """execute_command read_file write_to_file replace_in_file list_files apply_patch web_fetch web_search
    use_mcp_tool access_mcp_resource load_mcp_documentation switch_mode fetch_instructions condense summarize_task
    report_bug run_slash_command generate_image use_skill thinking"""
_CALL = re.compile(f"<({'|'.join(' '.join((*TOOLS.values(), *ANSWERS, _OTHERS)).split())})>")
_PARAMETER = re.compile(r"<(\w{1,40})>")
# These hold a file's text, which may have their own closing tag in it.
_WHOLE_FILES = ("content", "diff")
_HEADING = re.compile(r"\[\w+(?: [^\0]{0,20000}?)?\] Result:\s*")
# A file or a command's output can have the same tags, so only what begins as the agent's own note counts.
_NOTES = ("<answer>", "<user_message>", "The user ", '{"status":"')
_FEEDBACK = re.compile(r"(?:^|\n)The user [^\n]{0,400}\n<feedback>")


def parts_in(text: str) -> Iterator[Part]:
    """A call that was cut off stays text."""
    at = 0
    while (opening := _CALL.search(text, at)) and (end := text.find(f"</{opening[1]}>", opening.end())) >= 0:
        yield Text(text[at : opening.start()].strip())
        inside = text[opening.end() : end]
        yield Thinking(inside) if opening[1] == "thinking" else ToolCall("", opening[1], _parameters_in(inside))
        at = end + len(opening[0]) + 1
    yield Text(text[at:].strip())


def _parameters_in(text: str) -> Record:
    found: Record = {}
    at = 0
    while opening := _PARAMETER.search(text, at):
        end = (text.rfind if opening[1] in _WHOLE_FILES else text.find)(f"</{opening[1]}>", opening.end())
        if end < 0:
            break
        found[opening[1]] = text[opening.end() : end].strip("\n")
        at = end
    # Roo Code nests the files of a call that can take several.
    if path := between(found.get("args", "").partition("</file>")[0], "path"):
        found["path"] = path
    return found


def split_result(text: str) -> tuple[str, str]:
    """The heading that opens a result, or ""; and the rest."""
    heading = _HEADING.match(text)
    return (heading[0], text[heading.end() :]) if heading else ("", text)


def typed_in_result(text: str) -> list[str]:
    if text.lstrip().startswith(_NOTES):
        return list(filter(None, (between(text, tag) for tag in TYPED[1:])))[:1]
    return [between(text[note.start() :], "feedback")] if (note := _FEEDBACK.search(text)) else []
