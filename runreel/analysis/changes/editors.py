"""A file tool's call as operations, under the names that different agents use."""

import re
from collections.abc import Iterator

from runreel.analysis.changes.lines import ended
from runreel.analysis.changes.operations import (
    Append,
    Delete,
    Edit,
    Hunk,
    Move,
    Operation,
    Read,
    Replacement,
    Touch,
    Write,
)
from runreel.analysis.changes.patches import operations_in_patch, replacements_in
from runreel.analysis.changes.reads import read_in
from runreel.analysis.tool_details import ToolDetails
from runreel.schema.values import Record, as_count, as_dict, as_records, as_str, first_of, unpacked

_PATH = ("file_path", "path", "filePath", "target_file", "absolute_path", "file_name")
_OLD = ("old_string", "old_str", "oldString", "oldText", "old_text", "search", "old")
_NEW = ("new_string", "new_str", "newString", "newText", "new_text", "replace", "new")
_WHOLE_BEFORE, _WHOLE_AFTER = ("oldContent", "old_content", "before"), ("newContent", "new_content", "after")
_CONTENT = ("content", "file_text", "contents", "text", "new_content", "newContent", "new_text")
_PATCH = ("patch", "patchText", "diff", "input")
_READS = re.compile(r"(?:^|_)(?:notebook)?(?:read|view|open|goto|scroll)")
_SEARCHES = re.compile(r"grep|glob|find|search(?!_?replace)|list|^ls$|dir")
_CHANGES = re.compile(r"write|edit|create|replace|insert|patch|append|update|save")
_REPLACED = re.compile(r"has been updated|overwr[io]t|updated (?:the )?(?:existing )?file|replaced", re.IGNORECASE)
# For logs that keep no status with a result.
_REFUSED = re.compile(
    r"error\b|ran into \[|invalid `|no replacement was performed|permission denied|failed to ", re.IGNORECASE
)
# Of a tool whose kind is unknown, as an MCP server's is.
FILE_TOOL = re.compile(
    r"(?:read|write|edit|create|delete|remove|move|rename|append|save)_?(?:text_|to_)?file$|str_?replace", re.IGNORECASE
)


def operations_of(call: ToolDetails) -> list[Operation]:
    """For a call that succeeded."""
    arguments = as_dict(call.arguments) or call.detail
    path = as_str(first_of(arguments, *_PATH)) or call.path
    verb = as_str(first_of(arguments, "command", "action")).partition(" ")[0][:40] or call.name.lower()
    result = as_dict(unpacked(call.event.get("result")))
    said = call.output
    if _READS.search(verb):
        shown = said or as_str(call.detail.get("content"))
        return [] if _REFUSED.match(shown) and "\n" not in shown.strip() else [read_in(path, arguments, shown)]
    if _SEARCHES.search(verb) or _REFUSED.match(said) or result.get("error") or result.get("success") is False:
        return []
    if verb.startswith(("delete", "remove")) or verb.endswith(("delete_file", "remove_file")):
        return [Delete(path)]
    if target := as_str(first_of(arguments, "destination", "new_path", "newPath")):
        return [Move(as_str(first_of(arguments, "source", "old_path", "oldPath")) or path, target)]
    return list(_changes(call, path, verb, arguments, result))


def _changes(call: ToolDetails, path: str, verb: str, arguments: Record, result: Record) -> Iterator[Operation]:
    for source in (result, call.detail, arguments):
        if source and None not in (texts := (_text(source, _WHOLE_BEFORE), _text(source, (*_WHOLE_AFTER, "content")))):
            if texts[0]:
                yield Read(path, texts[0], reaches_end=True)
            yield Write(path, texts[1] or "")
            return
    patch = _patch_of(call, arguments, result)
    patched = operations_in_patch(patch, as_str(first_of(arguments, *_PATH) or call.event.get("path"))) if patch else []
    hunks = patched[0].hunks if len(patched) == 1 and isinstance(patched[0], Edit) else ()
    line, content = as_count(arguments.get("insert_line")), _text(arguments, _CONTENT)
    if line is not None and (inserted := _text(arguments, ("insert_text", *_NEW))) is not None:
        yield Edit(path, hunks=(Hunk(line, "", ended(inserted)),))
    elif replacements := _replacements(arguments):
        is_creation = len(replacements) == 1 and not replacements[0].old
        yield Write(path, replacements[0].new) if is_creation else Edit(path, replacements, hunks)
    elif content is not None and ("append" in verb or arguments.get("append") or arguments.get("mode") == "append"):
        yield Append(path, content)
    elif content is not None and "insert" not in verb:
        yield Write(path, content, _says_replaced(call, result) or any(hunk.old for hunk in hunks), hunks)
    elif patched:
        yield from patched
    elif "create" in verb:
        yield Write(path, "")
    elif _CHANGES.search(verb):
        yield Touch(path)


def _text(source: Record, names: tuple[str, ...]) -> str | None:
    """An empty text counts."""
    for name in names:
        if isinstance(text := source.get(name), str):
            return text
    return None


def _patch_of(call: ToolDetails, arguments: Record, result: Record) -> str:
    """What the tool reported outranks what the model asked for."""
    for patch in (call.event.get("diff"), result.get("diff"), call.arguments, *map(arguments.get, _PATCH)):
        if isinstance(patch, str) and patch[:40].lstrip().startswith(("*** ", "--- ", "diff ", "@@", "Index: ")):
            return patch
    return ""


def _replacements(arguments: Record) -> tuple[Replacement, ...]:
    found = []
    for edit in as_records(unpacked(arguments.get("edits"))) or [arguments]:
        if (old := _text(edit, _OLD)) is not None:
            is_everywhere = any(map(edit.get, ("replace_all", "replaceAll", "replace-all", "allow_multiple")))
            is_everywhere = is_everywhere or (as_count(edit.get("expected_replacements")) or 1) > 1
            found.append(Replacement(old, _text(edit, _NEW) or "", is_everywhere))
    return tuple(found) or replacements_in(as_str(arguments.get("diff")))


def _says_replaced(call: ToolDetails, result: Record) -> bool:
    flags = (result.get("type") == "update", result.get("created") is False, call.detail.get("action") == "update")
    said = call.output[:400].partition("\n")[0].replace(call.path, "")
    is_flagged = any(flags) or any(result.get(name) is True for name in ("prev_exist", "existed", "overwritten"))
    return is_flagged or bool(_REPLACED.search(said))
