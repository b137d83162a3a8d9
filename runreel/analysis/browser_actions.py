"""What a browser step did and to what, in a line, from the arguments that different tools take."""

import re

from runreel.schema.values import Json, Record, as_list, as_records, as_str, as_text, first_of, unpacked

_TARGETS = ("target", "element", "startElement", "selector", "locator", "xpath", "css", "label")
_NUMBERED = ("index", "element_id", "element_index", "bid", "ref", "uid", "tab_id")
_SCRIPTS = ("code", "browser_actions", "function", "script", "javascript")
_DETAILS = ("key", "keys", "direction", "scroll_direction", "values", "option", "files", "paths", "query")
# As in `browser_click` and `mcp__playwright__browser_hover`.
_NAMED = re.compile(r"(?:^|[_.-])browser_[a-z]", re.IGNORECASE)


def is_browser_tool(name: str) -> bool:
    return bool(_NAMED.search(name))


def action_in(arguments: Record) -> str:
    """Without the action where only the tool's name has it; "" if they hold nothing that is known."""
    stated = unpacked(first_of(arguments, "action", "command"))
    if several := as_records(stated) or as_records(arguments.get("actions")):
        return "; ".join(filter(None, (action_in({"action": each}) for each in several)))
    if isinstance(stated, dict):
        return _nested(stated)
    if script := as_str(first_of(arguments, *_SCRIPTS)):
        return "; ".join(filter(None, map(str.strip, script.splitlines())))
    fields = [action_in({"target": first_of(field, "name")}) for field in as_records(arguments.get("fields"))]
    text = as_text(first_of(arguments, "text", "value", "input"))
    what = f'"{text}"' if text and not text.startswith("[REDACTED:") else text
    what = what or _listed(first_of(arguments, *_DETAILS))
    target = ", ".join(fields) or _target_in(arguments)
    words = [as_str(stated).replace("_", " "), target, "←" if what and target else "", what]
    if destination := as_str(first_of(arguments, "to", "endElement")):
        words += ["→", destination]
    return " ".join(filter(None, words))


def _nested(action: Record) -> str:
    """`{"type": "click", "x": 1, "y": 2}`, or `{"click": {"index": 3}}`."""
    if name := as_str(first_of(action, "type", "action", "name")):
        return action_in(action | {"action": name, "actions": None})
    name, inner = next(((name, inner) for name, inner in action.items() if isinstance(inner, dict)), ("", {}))
    return action_in(inner | {"action": name, "actions": None}) if name else ""


def _target_in(arguments: Record) -> str:
    if named := as_str(first_of(arguments, "element")) or as_str(first_of(arguments, *_TARGETS)):
        return named
    if (number := first_of(arguments, *_NUMBERED)) is not None:
        return f"[{as_text(number)}]"
    place = first_of(arguments, "coordinate", "coordinates")
    for x, y in (("x", "y"), ("coordinate_x", "coordinate_y"), ("delta_x", "delta_y")):
        if place is None and x in arguments and y in arguments:
            place = [arguments[x], arguments[y]]
    return f"({_listed(place)})" if place else as_str(first_of(arguments, "url", "link"))


def _listed(value: Json) -> str:
    return ", ".join(map(as_text, as_list(value))) if isinstance(value, list) else as_text(value)
