"""An error without what changes from one time to the next: ids, numbers, paths, addresses and times."""

import re
from http import HTTPStatus

from runreel.schema.hashes import short_hash

# Not counting placeholders, so that errors of one group are cut at the same word.
_LONGEST_PATTERN = 240
_LONGEST_LIST = 40

_NOISE = re.compile(
    r"^(?:/\S{0,40}/)?(?:ba|z|da)?sh: (?:(?:eval|-c|line \d+|\d+): )*|^(?:zsh|\(eval\)):\d+: |[.,]? Did you mean.*"
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SD]T)\b)?"
_DATE = rf"\d{{4}}[-/]\d\d[-/]\d\d|(?:\d\d? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?)\b(?:,? \d{{4}})?"
_UNIT = r"[nµum]?s|[mhd]|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|[kKMGT]i?B|bytes?"
_ENDINGS = (
    "py|pyc|ipynb|js|mjs|cjs|jsx|ts|tsx|json|jsonl|md|txt|csv|tsv|log|yml|yaml|toml|ini|cfg|conf|xml|html|css|sh|rs|go|c|h"
    "|cc|cpp|hpp|java|kt|rb|php|cs|swift|sql|db|lock|pdf|png|jpe?g|gif|svg|zip|gz|tar|tmp|bak|docx?|xlsx?|parquet|bin|so"
)
_WORD = r"[A-Za-z0-9_]"
_IN_PATH = r"[A-Za-z0-9_.~@%+=*$-]"
_FOLDER = r"[\w.~@%+=*$-]"
# The first that matches at a place wins. A group's name is its placeholder; `keep` stays, and `token` is looked into.
_PARTS = (
    # What is missing is the error, whatever its name looks like.
    ("keep", r"(?<![^ ])[^ /]{1,60}: (?:command not found|not found$)|command not found: \S+|spawn \S+ ENOENT"),
    ("keep", r"(?:module named|attribute|import name|find (?:module|package)|Error: name) ['\"][\w@][\w@./-]*['\"]"),
    ("keep", r"(?<![\w.])[\w.]{0,80}(?:Error|Exception)\b(?=:)|\b(?:I/O|and/or|N/A|HTTP/[\d.]+)(?![\w/])"),
    ("keep", r"\b(?:[EFW]\d{3,4}(?=\]| [A-Za-z]+Error)|(?:TS|CS|ORA-)\d{4,5}\b|SQLSTATE[ \[]\w{5})"),
    ("keep", r"\b(?i:u?int|float|utf-?|sha-?|base|ipv|[iuf])(?:4|6|8|16|32|64|128|256)(?![\w-]|\.\w)"),
    ("text", r"(?<=old_str )`(?:.*`|.*)"),
    ("url", r"(?<![A-Za-z])[a-z][a-z0-9+]{1,15}://[^\s'\"`<>]*[^\s'\"`<>.,:;)\]]"),
    ("id", rf"\[REDACTED:[\w:-]+\]|(?<!{_IN_PATH}){_IN_PATH}{{1,64}}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"),
    ("time", rf"(?<![A-Za-z0-9:.])(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{{0,6}},? )?(?:{_DATE})(?:[T ]{_CLOCK})?"),
    ("time", rf"(?<![A-Za-z0-9:.]){_CLOCK}(?![A-Za-z0-9])"),
    ("path", r"(?<=['\"`‘])(?:[.~]{0,2}/|[A-Za-z]:\\)[^'\"`’]{0,300}(?=['\"`’])"),
    ("path", rf"(?<=['\"`‘])[\w ./-]{{1,100}}\.(?:{_ENDINGS})(?=['\"`’])"),
    ("path", r"(?<=No such file or directory: ['\"])[^'\"]+|(?<![^ '])[^ :']+(?='?: No such file or directory)"),
    (
        "path",
        rf"(?<!{_IN_PATH})(?:[A-Za-z]:)?{_IN_PATH}*+[/\\]++(?=[\w.~*$])(?:{_FOLDER}++[/\\]++)*+"
        rf"(?:{_FOLDER}{{1,100}}\.(?:{_ENDINGS})(?!{_WORD})|{_IN_PATH}*)(?<!\.)(?:\?[^\s'\"]+)?",
    ),
    ("n", rf"(?:(?<![\w-])-)?(?<![A-Za-z0-9_.])(?:\d{{1,20}}(?:\.\d{{1,20}})? ?(?:{_UNIT})){{1,4}}(?!{_WORD})"),
    ("n", r"(?<![\w-])-\d+(?:\.\d+)?(?![\w-])"),
    ("token", rf"{_WORD}+(?:[.-]{_WORD}+)*"),
)
_PART = re.compile("|".join(f"(?P<{name}_{at}>{pattern})" for at, (name, pattern) in enumerate(_PARTS)))
_FILE = re.compile(rf"\.(?:{_ENDINGS})$")
_HOST = re.compile(r"\.(?:com|org|net|io|dev|ai|cn|local|internal|test|example)$")
_RANDOM = re.compile(r"\d|^(?:[a-f-]{8,}|[A-F-]{8,}|te?mp[._-]\w{6,}|tmp\w{6,8})$")
_CHANGE_OF_CASE = re.compile(r"[a-z][A-Z]")
_NAMES_AN_ID = re.compile(r"(?:(?<![A-Za-z])(?:id|ID)|[a-z]Id)['\"]?(?:[:=] ?['\"]?| ['\"])$")
_NAMES_A_CODE = re.compile(
    r"(?:(?:exit(?:ed)?|error|err|status|return|response|with)[ _]?(?:code|status)|errno|os error|winerror|signal"
    r"|exit(?:ed with)?|(?:^|[^\w ] ?)code)['\"]?[:= ]{0,2}$",
    re.IGNORECASE,
)
_NAMES_A_STATUS = re.compile(
    r"(?:http(?:/[\d.]+)?|status|code|error|exception|returned|responded|response|replied|got|received|failed|with"
    r"|[=-]>|→|^|状态码|错误码?|返回)(?: an?)?[\"':：=(\[ ]{0,3}$",
    re.IGNORECASE,
)
_ABOUT_HTTP = re.compile(r"(?i:http|request|upstream|fetch)|\b(?:GET|POST|PUT|PATCH|DELETE|API)\b")
_PHRASES = {str(status.value): status.phrase for status in HTTPStatus if status >= 300}
_PLACEHOLDER = r"<(?:n|id|path|url|time|text)>"
# However many there are, in a list or as `path:line:column`.
_PLACEHOLDERS = re.compile(rf"(['\"`#]?{_PLACEHOLDER}(?:[ ,:;'\"`#-]{{0,4}}{_PLACEHOLDER})*['\"`]?)")
_PLURAL = re.compile(r"(\0(?: [a-z]+){1,2}?)s\b")


def pattern_of(line: str) -> str:
    """`line` is from `error_line`, and so is short."""
    pattern, room = "", _LONGEST_PATTERN
    for at, part in enumerate(_PLACEHOLDERS.split(_PART.sub(_stand_in, _NOISE.sub("", line) or line))):
        if at % 2:
            pattern += part if len(part) <= _LONGEST_LIST else part[part.index("<") : part.index(">") + 1]
        elif len(part) > room:
            return f"{pattern}{part[:room]}…"
        else:
            pattern, room = pattern + part, room - len(part)
    return pattern


def digest_of(tool: str, pattern: str) -> int:
    """The same for the failures of one group. Placeholders count alike, since an id may happen to be all digits."""
    return short_hash(tool, _PLURAL.sub(r"\1", _PLACEHOLDERS.sub("\0", pattern)).rstrip(". "))


def _stand_in(match: re.Match[str]) -> str:
    name = str(match.lastgroup).partition("_")[0]
    if name == "token":
        name = _kind_of(match)
    return match[0] if name == "keep" else f"<{name}>"


def _kind_of(match: re.Match[str]) -> str:
    token, before = match[0], match.string[max(0, match.start() - 30) : match.start()]
    if token.replace(".", "").isdigit():
        return "keep" if _is_code(token, before, match.string[match.end() :], match.string) else "n"
    if _FILE.search(token):
        return "path"
    if _HOST.search(token):
        return "url"
    is_id = _RANDOM.search(token) or _is_jumble(token) or (before[-1:] in "'\":= " and _NAMES_AN_ID.search(before))
    return "id" if is_id else "keep"


def _is_jumble(token: str) -> bool:
    """Random letters change case far more often than a name in camel case does."""
    letters = token.rpartition("_")[2]
    return len(letters) >= 12 and len(_CHANGE_OF_CASE.findall(letters)) * 5 > len(letters)


def _is_code(number: str, before: str, after: str, line: str) -> bool:
    """An exit code, an error's number or an HTTP status says which error it is."""
    if len(number) <= 5 and _NAMES_A_CODE.search(before):
        return True
    if number not in _PHRASES:
        return False
    if after.lstrip(" :(-").startswith((_PHRASES[number], "Client Error", "Server Error")):
        return True
    is_set_apart = before.endswith((": ", "(", "[")) and bool(_ABOUT_HTTP.search(line))
    return is_set_apart or bool(_NAMES_A_STATUS.search(before))
