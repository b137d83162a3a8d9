"""A command's panel. The emulator shows what was streamed, or else the result's text; the rest goes beside it."""

from events_app.rendering.panel_content import FIRST_SIGHT_TEXT, Panel
from runreel.schema.ansi import on_screen, without_escape_codes
from runreel.schema.values import Json, Record, as_dict, as_text

_MOST_TERMINAL_TEXT = 64_000
_COMPARED = 2000
# More than this is folded, to leave room for the output.
_LINES_IN_FULL, _CHARACTERS_IN_FULL = 5, 400
_SHOWN_ELSEWHERE = ("output", "stdout", "stderr", "content", "text", "exitCode", "exit_code", "returncode", "error")


def terminal_panel(panel: Panel) -> tuple[str, Record]:
    call, result = panel.call, panel.event.get("result")
    returned = call.output or ("" if isinstance(result, str) else as_text(result, 2))
    shorten = panel.ends if call.error else panel.cut
    streamed = panel.streamed() if returned else ""
    is_apart = bool(streamed) and not repeats(call.output, streamed)
    output = "" if is_apart else shorten(returned, _MOST_TERMINAL_TEXT)
    beside: Json = _other_fields(result) if call.output else None
    if is_apart:
        beside = shorten(returned) if isinstance(result, str) or not beside else result
    return "terminal", {
        "command": _clamped(panel.cut(call.command or as_text(call.arguments or None))),
        "output": output,
        "plain_output": without_escape_codes(output[-FIRST_SIGHT_TEXT:]),
        "result": panel.data(beside),
        "failure": None,
        "streamed": None,
        "stated_error": _clamped("" if call.error in returned else panel.ends(without_escape_codes(call.error))),
    }


def repeats(output: str, streamed: str) -> bool:
    """Whether a result only says again what was streamed, as far as the ends of the two tell."""
    returned, shown = (on_screen(text[-4 * _COMPARED :]).split() for text in (output, streamed))
    ending, whole = " ".join(returned)[-_COMPARED:], " ".join(shown)
    return bool(ending) and whole[-_COMPARED:] == ending


def _other_fields(result: Json) -> Record:
    given = ((name, value) for name, value in as_dict(result).items() if value is not False and value != "")
    return {name: value for name, value in given if name not in _SHOWN_ELSEWHERE and value is not None}


def _clamped(text: str) -> Record | None:
    lines = text.rstrip("\n").count("\n") + 1
    is_long = lines > _LINES_IN_FULL or len(text) > _CHARACTERS_IN_FULL
    return {"text": text, "lines": lines, "is_long": is_long} if text else None
