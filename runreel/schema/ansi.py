"""Terminal control codes: leaving them out, and doing what they say."""

import re
from array import array

from runreel.schema.values import clean_text

ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x00\x07\x1b]{0,2000}(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78])")
# Control characters but tab and newline, and the marks that reorder text on screen.
ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# In the result of `screen_order`: a gap that the cursor jumped over.
BLANK = -1

_MOVE = re.compile(r"\r(?!\n)|\x08|\x1b\[[0-9;]{0,20}[A-HJKdf]")
_CONTROL = re.compile(rf"\r?\n|[\x00\r\x08]|\x1b\[([0-9]{{0,6}})[0-9;]{{0,14}}([A-HJKdf])|{ESCAPE_CODE.pattern}")


def without_escape_codes(text: str) -> str:
    return ESCAPE_CODE.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Text that cannot act on a terminal: colours are dropped, and other control codes are spelt out."""
    plain = without_escape_codes(clean_text(text)).replace("\r\n", "\n")
    return ACTIVE.sub(lambda control: control[0].encode("unicode_escape").decode(), plain)


def moves_cursor(text: str) -> bool:
    return ("\r" in text or "\x08" in text or "\x1b" in text) and _MOVE.search(text) is not None


def on_screen(text: str) -> str:
    """The text as a terminal leaves it: a progress bar's last frame, and no character that was rubbed out."""
    if not moves_cursor(text):
        return without_escape_codes(text)
    return "".join(" " if at == BLANK else text[at] for at in screen_order(text))


def screen_order(text: str) -> "array[int]":
    """Where each character that is left on screen stands in the text. A move to another line counts as a break."""
    screen, line = array("i"), array("i")
    column = position = 0
    for control in _CONTROL.finditer(text + "\n"):
        line[column : column + control.start() - position] = array("i", range(position, control.start()))
        column += control.start() - position
        position, code, count = control.end(), control[2] or control[0][-1], int(control[1] or 0)
        if control[0][0] == "\x1b" and not control[2]:
            continue
        if code in "\r\x08CDG":
            moves = {
                "\r": 0,
                "\x08": column - 1,
                "C": column + (count or 1),
                "D": column - (count or 1),
                "G": count - 1,
            }
            column = max(0, moves[code])
            if column > len(line):
                # One blank stands for any number, or a few bytes could fill the memory.
                line.append(BLANK)
                column = len(line)
        elif code == "K":
            line[: len(line) if count != 1 else column] = line[:column] if count == 0 else array("i", [BLANK]) * column
        else:
            screen += line + array("i", [position - 1 if code in "\n\0" else BLANK])
            line, column = array("i"), 0
    return screen[:-1]
