"""What identifies a person or opens their machine. Members need to see it; the recipient of a link does not."""

import ipaddress
import re

from runreel.redaction.rules import Check, PatternRule, Rule
from runreel.redaction.shapes import BOUNDARY, Alphabet, is_placeholder

_URL_REST = r"""[^\x00-\x20"'`<>()\[\]\\\x7f-\xff]"""
_USER = r"""[^\x00-\x20"'`/\\:;,<>()\[\]{}|*?$%&=#\x7f]+"""
_SLASH = r"(?:\\*/|\\+|%2[Ff])"
_SHARED_HOMES = (b"shared", b"public", b"default", b"linuxbrew")
_NOT_AN_EMAIL = re.compile(rb"git@.*|.*\.(?:png|jpe?g|gif|svg|webp|js|css|py|service|patch)")
_GOES_ON = re.compile(rb"[A-Za-z0-9]|\.[0-9]")
_VERSION_OR_NUMBER = re.compile(rb"(?i)(?:[0-9]\.|[=~<>]=|version[\"' :=]{0,4}|(?:chrome|edg)/)$")

SANDBOX_FIELD = "(?i:(?:vnc|code_?server|web_?rtc)_?url)"
_SANDBOX_HOSTS = (
    r"manus\.computer|manusvm\.computer|manus-?sandbox\.[a-z]+|e2b\.(?:dev|app)|ngrok(?:-free)?\.(?:io|app|dev)"
    r"|app\.github\.dev|github\.dev|githubpreview\.dev|gitpod\.(?:io|dev)|trycloudflare\.com|loca\.lt|devtunnels\.ms"
    r"|modal\.(?:run|host)|daytona\.(?:work|works)|csb\.app|replit\.dev|repl\.co|gradio\.live|proxy\.runpod\.net"
    r"|prod-runtime\.all-hands\.dev|vercel\.run|ts\.net|serveo\.net|lhr\.life"
)
_SIGNED_PARAMETERS = (
    "x-(?:amz|goog|oss|tos)-(?:signature|credential|security-token)|(?:aws|oss)accesskeyid|googleaccessid"
    "|signature|sig|sign|q-signature|q-ak|policy|key-pair-id|hmac|token|jwt|auth_key"
)


def _is_email(data: bytes, start: int, end: int) -> bool:
    # An escaped line break before a decorator reads as n@pytest.mark.
    is_decorator = data[max(0, start - 1) : start + 2] in (b"\\n@", b"\\t@", b"\\r@")
    return not is_decorator and not _NOT_AN_EMAIL.fullmatch(data, start, end) and data[end : end + 1] != b"("


def _is_user(data: bytes, start: int, end: int) -> bool:
    name = data[start:end]
    return name.lower() not in _SHARED_HOMES and not name.startswith(b".")


def _is_remote_address(data: bytes, start: int, end: int) -> bool:
    if _GOES_ON.match(data, end) or _VERSION_OR_NUMBER.search(data, max(0, start - 12), start):
        return False
    try:
        address = ipaddress.ip_address(data[start:end].decode())
    except ValueError:
        return False
    return not (address.is_loopback or address.is_unspecified or data.startswith(b"255.", start))


def _is_filled_in(data: bytes, start: int, end: int) -> bool:
    return not is_placeholder(data[start:end])


def _rule(kind: str, pattern: str, accept: Check | None = None, trigger: str = "") -> Rule:
    sequel = Alphabet.SHELL_WORD if kind == "sandbox-link" else Alphabet.DOTTED
    return PatternRule(kind, pattern, accept, trigger=trigger, sequel=sequel)


RULES: tuple[Rule, ...] = (
    _rule("sandbox-link", rf"""{SANDBOX_FIELD}\\*["']? ?[:=] ?\\*["']?([a-z]+://{_URL_REST}+)"""),
    _rule(
        "sandbox-link",
        rf"{BOUNDARY}((?:[a-z]+://)?(?:[A-Za-z0-9-]+\.)+(?:{_SANDBOX_HOSTS})\b(?:[:/?]{_URL_REST}+|/)?)",
        trigger=rf"\.(?:{_SANDBOX_HOSTS})",
    ),
    _rule(
        "url-signature",
        rf"""(?:[?&]|&amp;|\\u0026)(?i:{_SIGNED_PARAMETERS})=([^\x00-\x20"'`<>()\[\]\\&#\x7f-\xff]{{6,}})""",
        _is_filled_in,
    ),
    _rule(
        "email",
        BOUNDARY + r"([A-Za-z0-9][A-Za-z0-9._+-]*(?:@|%40)(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})",
        _is_email,
        trigger=r"[A-Za-z0-9._+-](?:@|%40)[A-Za-z0-9-]+\.",
    ),
    _rule("user", rf"(?:(?:/|%2[Ff])(?:home|Users)(?:\\*/|%2[Ff])|(?i::{_SLASH}Users){_SLASH})({_USER})", _is_user),
    _rule("user", rf"(?i::{_SLASH}Users){_SLASH}({_USER}(?: {_USER}){{1,2}})\\+[A-Z.]", _is_user),
    # Claude Code names a project's folder after its path, with dashes for slashes.
    _rule("user", rf"(?:{BOUNDARY}|-mnt-[a-z])-(?:Users|home)-([A-Za-z0-9_]+)", _is_user),
    _rule("ip-address", BOUNDARY + r"((?:[0-9]{1,3}\.){3}[0-9]{1,3})", _is_remote_address),
    # Only the ranges in use, since `a::b` and `1::2` are valid addresses too.
    _rule("ip-address", BOUNDARY + r"((?i:[23f][0-9a-f]{3}(?:::?[0-9a-f]{1,4}){1,7}(?:::)?))", _is_remote_address),
)
