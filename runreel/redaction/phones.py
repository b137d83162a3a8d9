"""Mobile numbers: mainland China's 11 digits, and the international form."""

import re

from runreel.redaction.rules import OpeningRule, PatternRule, Rule
from runreel.redaction.shapes import BOUNDARY, Alphabet

KIND = "phone"
PHONE_FIELD = "(?i:(?:phone|mobile)(?:_?(?:number|no))?|电话|手机号?)"
_CHINESE_START = "(?:86)?1[3-9][0-9]"
_CHINESE = _CHINESE_START + "(?:[0-9]{8}| [0-9]{4} [0-9]{4}|-[0-9]{4}-[0-9]{4})"
_DIGIT = r"(?:(?:[ -]|[ -]?\(|\)[ -]?)?[0-9])"
_GOES_ON = re.compile(rb"[A-Za-z0-9]|[.:-][0-9]")
_PART_OF_SOMETHING = re.compile(rb"(?:[0-9][.-]|/(?:runs|jobs?|webhooks)/|[0-9a-f]{4}-)$")
_DATE = re.compile(rb"\+[0-9]{4}-[0-9]{2}-[0-9]{2}")
_NEAR_PHONE_WORD = re.compile("(?i)phone|mobile|tel|call|电话|手机|号码|联系".encode())


def _digits(number: bytes) -> bytes:
    return number.translate(None, b"+ ()-")


def _begins_a_number(data: bytes, start: int) -> bool:
    return not _PART_OF_SOMETHING.search(data, max(0, start - 10), start)


def _is_chinese_mobile(data: bytes, start: int, end: int) -> bool:
    number = int(_digits(data[start:end]))
    # 17179869184 is 16 GiB.
    is_round = number % 2**20 == 0 or number % 10**7 == 0
    return not is_round and not _GOES_ON.match(data, end) and _begins_a_number(data, start)


def _may_be_chinese_mobile(data: bytes, start: int, end: int) -> bool:
    if data[max(0, start - 1) : start] in (b"-", b"/", b"_", b"."):
        return False
    # Unix times begin with 17 or 18 from 2023 to 2030.
    may_be_a_time = data[start:end].isdigit() and data.startswith((b"17", b"18"), start)
    return not may_be_a_time or _NEAR_PHONE_WORD.search(data, max(0, start - 32), start) is not None


def _may_be_international(data: bytes, start: int, end: int) -> bool:
    return not _DATE.match(data, start) and data[max(0, start - 1) : start] not in (b")", b"]", b"+", b"/")


def _is_international(data: bytes, start: int, end: int) -> bool:
    digits = _digits(data[start:end])
    # Country codes 1 and 7 have ten digits after them, which rules out a Unix time on a diff's added line.
    has_its_length = len(digits) == 11 or digits[:1] not in b"17"
    return has_its_length and not _GOES_ON.match(data, end) and _may_be_international(data, start, end)


RULES: tuple[Rule, ...] = (
    PatternRule(KIND, rf"{BOUNDARY}(\+[1-9]{_DIGIT}{{9,13}})", _is_international),
    PatternRule(KIND, rf"{BOUNDARY}(\+[17]{_DIGIT}{{10}}) [0-9]", _is_international),
    PatternRule(KIND, f"{BOUNDARY}({_CHINESE})", _is_chinese_mobile, trigger=f"{BOUNDARY}{_CHINESE}(?:[^0-9]|$)"),
    OpeningRule(KIND, rf"{BOUNDARY}(\+[1-9]{_DIGIT}{{5,13}}[ ()-]{{0,2}})", Alphabet.PHONE, _may_be_international),
    OpeningRule(
        KIND,
        BOUNDARY + f"({_CHINESE_START}(?:[0-9]{{4,7}}|[ -][0-9]{{4}}(?:[ -][0-9]{{0,3}})?))",
        Alphabet.PHONE,
        _may_be_chinese_mobile,
    ),
)
