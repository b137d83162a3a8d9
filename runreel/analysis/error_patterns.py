"""An error without what changes from one time to the next: ids, numbers, paths, addresses and times."""

import re
from http import HTTPStatus

from runreel.schema.hashes import short_hash

# Not counting placeholders, so that errors of one group are cut at the same word.
_LONGEST_PATTERN = 240
_LONGEST_LIST = 40

_NOISE = re.compile(
    r"^(?:/\S{0,40}/)?(?:ba|z|da)?sh: (?:(?:eval|-c|line \d+|\d+): )*|^(?:zsh|\(eval\)):\d+: |[.,]? Did you mean.*"
    r"|(?<=\.) (?:Note|Hint|Tip): .*"
)
# It reads as an id, or as part of the path or address that it is in.
_MASK, _AN_ID = re.compile(r"\[REDACTED:[\w:-]+\]"), "x0"
_A_PATH = "/x"
# An exception as `repr` writes it.
_REPR = re.compile(r"^([\w.]+(?:Error|Exception))\((['\"])(.*)\2,?\)$")
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SD]T)\b)?"
_DATE = (
    rf"\d{{4}}[-/]\d\d[-/]\d\d|(?:\d\d? {_MONTH}|{_MONTH} \d\d?(?:st|nd|rd|th)?)\b(?:,? \d{{4}})?"
    r"|(?:\d{4}年)?\d\d?月\d\d?日"
)
_UNIT = r"[nµum]?s|[mhd]|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|weeks?|months?|years?|[kKMGT]i?B|bytes?"
_ENDINGS = (
    "py|pyc|ipynb|js|mjs|cjs|jsx|ts|tsx|json|jsonl|md|txt|csv|tsv|log|yml|yaml|toml|ini|cfg|conf|xml|html|css|sh|rs|go|c|h"
    "|cc|cpp|hpp|java|kt|rb|php|cs|swift|sql|db|lock|pdf|png|jpe?g|gif|svg|zip|gz|tar|tmp|bak|docx?|xlsx?|parquet|bin|so"
    "|rst|tex|vue|svelte|scss|less|mdx|lua|dart|scala|proto|tf|pptx?|webp|mp[34]|wav|pkl|npy|pem|whl|jar|exe|dll|dat"
)
_WORD = r"[A-Za-z0-9_]"
_IN_PATH = r"[A-Za-z0-9_.~@%+=*$-]"
_FOLDER = r"[\w.~@%+=*$-]"
# A web framework's routes have folders such as `[id]` and `(auth)`.
_ROUTE = r"(?:\[{1,2}[\w.-]{1,40}\]{1,2}|\([\w.-]{1,40}\))"
# Beside these words stands a file's name, even one with no slash and no ending.
_FILE_ERROR = "(?i:no such file or directory|is a directory|not a directory|file exists|directory not empty)"
# The first that matches at a place wins. A group's name is its placeholder; `keep` stays, and `token` is looked into.
_PARTS = (
    # What is missing is the error, whatever its name looks like.
    ("keep", r"(?<![^ ])[^ /]{1,60}: (?:command not found|not found$)|command not found: \S+|spawn \S+ ENOENT"),
    ("keep", r"['\"`][\w.+-]{1,60}['\"`](?: is not recognized as|: executable file not found)"),
    ("keep", r"(?i:command|executable) (?:not found: )?['\"`][\w.+-]{1,60}['\"`] (?:was )?not found"),
    ("keep", r"\benv: ['‘]?[\w.+-]{1,60}['’]?(?=: No such file)"),
    ("keep", r"(?:module named|attribute|import name|find (?:module|package)|Error: name) ['\"][\w@][\w@./-]*['\"]"),
    ("keep", r"(?<![\w.])[\w.]{0,80}(?:Error|Exception)\b(?![.-]\w)|\b(?:I/O|and/or|N/A|HTTP/[\d.]+)(?![\w/])"),
    ("keep", r"^(?:[a-z][a-z\d_]*\.)+[A-Z][A-Za-z]+(?=:)|\b(?i:http|status)_[45]\d\d\b|</[A-Za-z]\w{0,20}>"),
    ("keep", r"\b(?:[EFW]\d{3,4}(?=\]| [A-Za-z]+Error)|(?:TS|CS|ORA-)\d{4,5}\b|SQLSTATE[ \[]\w{5})"),
    ("keep", r"\b(?i:u?int|float|utf-?|sha-?|base|ipv|[iuf])(?:4|6|8|16|32|64|128|256)(?![\w-]|\.\w)"),
    # The call's own arguments, said back.
    ("text", r"(?<=old_str )`.*|(?:(?<=require approval: )|(?<=requires approval: )).+"),
    ("url", r"\[[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}\](?=:\d)|(?<![\w./@-])localhost(?![\w./@-])"),
    ("url", r"(?<![\w:])(?=[\da-f:]*(?:::|(?::[\da-f]+){7}))[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}(?![\w:])"),
    ("url", r"(?<![A-Za-z])[a-z][a-z0-9+]{1,15}://[^\s'\"`<>]*[^\s'\"`<>.,:;)\]]"),
    ("id", rf"(?<!{_IN_PATH}){_IN_PATH}{{1,64}}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"),
    ("time", rf"(?<![A-Za-z0-9:.])(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{{0,6}},? )?(?:{_DATE})(?:[T ]{_CLOCK})?"),
    ("time", rf"(?<![A-Za-z0-9:.]){_CLOCK}(?![A-Za-z0-9])"),
    ("time", r"(?<![A-Za-z0-9:.])\d\d? ?[AaPp][Mm]\b"),
    ("time", r"\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b"),
    ("path", r"(?<=[Ff]ile not found: )[\w.-]++(?![/\\:])|(?<=No such file: )[\w.-]++(?![/\\:])"),
    ("path", r"(?<=['\"`‘])(?:[.~]{0,2}/|[A-Za-z]:\\)[^'\"`’]{0,300}(?=['\"`’])"),
    ("path", rf"(?<=['\"`‘])[\w ./-]{{1,100}}\.(?:{_ENDINGS})(?=['\"`’])"),
    ("path", rf"(?<=['\"`‘])[^'\"`’]{{1,300}}(?=['\"`’]: (?:{_FILE_ERROR}|Permission denied))"),
    ("path", rf"(?<![^ '])[^ :'‘]+(?=: {_FILE_ERROR})"),
    (
        "path",
        rf"(?<!{_IN_PATH})(?:[A-Za-z]:)?{_IN_PATH}*+[/\\]++(?=[\w.~*$]|{_ROUTE}[/.])"
        rf"(?:(?:{_FOLDER}++|{_ROUTE})[/\\]++)*+"
        rf"(?:(?:{_FOLDER}{{1,100}}(?: ?\(\d+\))?|{_ROUTE})\.(?:{_ENDINGS})(?!{_WORD})|{_IN_PATH}*)"
        r"(?<!\.)(?:\?[^\s'\"]+)?",
    ),
    ("path", rf"(?<![^ ])(?:\.(?:env|git\w*|\w+rc)|\w{{1,100}}\.(?:{_ENDINGS}))(?![\w/\\-]|\.\w)"),
    ("n", rf"(?:(?<![\w-])-)?(?<![A-Za-z0-9_.])(?:\d{{1,20}}(?:\.\d{{1,20}})? ?(?:{_UNIT})){{1,4}}(?!{_WORD})"),
    ("n", rf"(?<![\w.])\d{{1,20}}(?:\.\d{{1,20}})?e[+-]\d+(?: ?(?:{_UNIT})\b)?"),
    ("n", r"(?<![\w-])-\d+(?:\.\d+)?(?![\w-])"),
    ("token", rf"{_WORD}+(?:[.-]{_WORD}+)*"),
)
# As Python and Node.js put it, with the name last.
_NAMED_LAST = re.compile(
    rf"((?:{_FILE_ERROR}|(?:\[Errno \d+\] P|EACCES: p)ermission denied)(?::|, [a-z]+) (['\"]))(?:(?!\2).)+"
)
_PART = re.compile("|".join(f"(?P<{name}_{at}>{pattern})" for at, (name, pattern) in enumerate(_PARTS)))
_FILE = re.compile(rf"\.(?:{_ENDINGS})$")
_HOST = re.compile(r"\.(?:com|org|net|io|dev|ai|cn|local|internal|test|example)$")
_RANDOM = re.compile(r"\d|^(?:[a-f-]{7,}|[A-F-]{7,}|te?mp[._-]\w{6,}|tmp\w{6,8})$")
_IN_CAMEL_CASE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NO_WORD = re.compile(r"(?!(?i:by|id|of|to|in|is|on|or|at|as|up|db|io|os)$)(?:..?|[A-Z]?[^aeiouyA-Z]+(?<!ttp))$")
# As in "booking QXZRTB", and not "order FAILED".
_CAPITALS = re.compile(r"[A-Z]{5,10}(?<!ED)(?<!ING)")
_HAS_A_CODE = re.compile(r"(?i:booking|reservation|order|ticket|invoice|voucher|coupon|reference)[ :#'\"]{1,3}$")
_NAMES_AN_ID = re.compile(
    r"(?:(?<![A-Za-z])(?:id|ID)|[a-z]Id)['\"]?(?:[:=] ?['\"]?| ['\"])$|(?:trace|request|session|ref|token|nonce)=$"
)
_NAMES_A_CODE = re.compile(
    r"(?:(?:exit(?:ed)?|error|err|status|return|response|with)[ _]?(?:code|status)|errno|os error|winerror|signal"
    r"|exit(?:ed with)?|(?:^|[^\w ] ?)code)['\"]?[:= ]{0,2}$",
    re.IGNORECASE,
)
_NAMES_A_STATUS = re.compile(
    r"(?:http(?:/[\d.]+)?|status|code|error|exception|returned|responded|response|replied|answered|gave|got|received|failed|with"
    r"|[=-]>|→|^|状态码|错误码?|返回)(?: an?)?[\"':：=(\[ ]{0,3}$",
    re.IGNORECASE,
)
_ABOUT_HTTP = re.compile(r"(?i:http|request|upstream|fetch)|\b(?:GET|POST|PUT|PATCH|DELETE|API)\b")
_PHRASES = {str(status.value): status.phrase for status in HTTPStatus if status >= 300}
# Anthropic's and Cloudflare's own.
_PHRASES |= dict.fromkeys(map(str, (499, *range(520, 531))), "Overloaded")
# A number that counts something, or is compared or looked up, may happen to equal a status.
_COUNTS = re.compile(r" (?!(?:as|is|was|has|status)\b)[a-z]+s\b| [!=<>]=? ")
_IS_A_VALUE = re.compile(r"(?:Key|Index|Value|Assertion)Error: $|(?i:expected) (?![1-5]\d\d\b)\d")
_REQUEST_LINE = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S+(?: HTTP/[\d.]+)?\"? $")
_PLACEHOLDER = r"<(?:n|id|path|url|time|text)>"
# However many there are, in a list or as `path:line:column`.
_PLACEHOLDERS = re.compile(rf"(['\"`#]?{_PLACEHOLDER}(?:[ ,:;'\"`#-]{{0,4}}{_PLACEHOLDER})*['\"`]?)")
# What a count does to the words around it.
_PLURAL = re.compile(r"(?<=[a-z]{2})(?:ies|y|e?s|e|\(s\))(?![a-z])")
_HAS_A_COUNT = re.compile(r"<n> [a-z]|<text>")
# Chinese is written with or without spaces around a number.
_SPACED_PLACEHOLDER = re.compile(r" ?\0 ?")
_BARE_PREFIX = re.compile(r"^(?:Error|ERROR|error): ")


def pattern_of(line: str) -> str:
    """`line` is a reason's gist, and so is short."""
    pattern, room = "", _LONGEST_PATTERN
    line = _REPR.sub(r"\1: \3", _MASK.sub(_AN_ID, _NOISE.sub("", line) or line))
    line = _NAMED_LAST.sub(rf"\1{_A_PATH}", line)
    for at, part in enumerate(_PLACEHOLDERS.split(_PART.sub(_stand_in, line))):
        if at % 2:
            pattern += part if len(part) <= _LONGEST_LIST else part[part.index("<") : part.index(">") + 1]
        elif len(part) > room:
            return f"{pattern}{part[:room]}…"
        else:
            pattern, room = pattern + part, room - len(part)
    return pattern


def digest_of(tool: str, pattern: str) -> int:
    """The same for the failures of one group. Placeholders count alike, since an id may happen to be all digits."""
    words = _PLACEHOLDERS.sub("\0", _BARE_PREFIX.sub("", pattern)).rstrip(". ")
    words = _SPACED_PLACEHOLDER.sub("\0", words)
    return short_hash(tool, _PLURAL.sub("", words) if _HAS_A_COUNT.search(pattern) else words)


def _stand_in(match: re.Match[str]) -> str:
    name = str(match.lastgroup).partition("_")[0]
    if name == "token":
        name = _kind_of(match)
    return match[0] if name == "keep" else f"<{name}>"


def _kind_of(match: re.Match[str]) -> str:
    token, before = match[0], match.string[max(0, match.start() - 30) : match.start()]
    if token.replace(".", "").isdigit():
        return "keep" if _is_code(match, before) else "n"
    if _FILE.search(token):
        return "path"
    if _HOST.search(token):
        return "url"
    is_id = _RANDOM.search(token) or _is_jumble(token) or (before[-1:] in "'\":= " and _NAMES_AN_ID.search(before))
    return "id" if is_id or (_CAPITALS.fullmatch(token) and _HAS_A_CODE.search(before)) else "keep"


def _is_jumble(token: str) -> bool:
    """Split at their capitals, random letters make no words, and a name in camel case does."""
    letters = token.rpartition("_")[2]
    if len(letters) < 8 or not letters.isalpha() or len(pieces := _IN_CAMEL_CASE.findall(letters)) < 3:
        return False
    return sum(bool(_NO_WORD.match(piece)) for piece in pieces) >= max(2, len(pieces) / 3)


def _is_code(match: re.Match[str], before: str) -> bool:
    """An exit code, an error's number or an HTTP status says which error it is."""
    number, line, after = match[0], match.string, match.string[match.end() :]
    if len(number) <= 5 and _NAMES_A_CODE.search(before):
        return True
    if number not in _PHRASES:
        return False
    if after.lstrip(" :(-").startswith((_PHRASES[number], "Client Error", "Server Error")):
        return True
    if before.upper().endswith("HTTP ") or _REQUEST_LINE.search(line, 0, match.start()):
        return True
    if _COUNTS.match(after) or _IS_A_VALUE.search(before):
        return False
    is_set_apart = before.endswith((": ", "(", "[")) and bool(_ABOUT_HTTP.search(line))
    return is_set_apart or bool(_NAMES_A_STATUS.search(before))
