import re

_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\)|[()][0-9A-B]|[=>78])")


def without_escape_codes(text: str) -> str:
    return _ESCAPE_CODE.sub("", text) if "\x1b" in text else text
