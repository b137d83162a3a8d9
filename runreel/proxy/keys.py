"""The keys that requests carry. Their form may be one that no rule knows, and a tool or an error can print them."""

import re
from urllib.parse import parse_qsl

from runreel.proxy.responding import Call
from runreel.redaction.masks import mask

_HEADER = re.compile(r"(^|-)(authorization|auth|key|apikey|token|secret)$")
_NOT_SECRET = ("idempotency-key", "sec-websocket-key")
_PARAMETERS = ("key", "api_key", "api-key", "access_token")
# Local servers are given words such as `ollama` and `not-needed`, and masking those would spoil ordinary text.
_LIKE_A_KEY = re.compile(r".{12,}|(?=.*[0-9]).{8,}")
_MOST_KEYS = 100


class Keys:
    def __init__(self) -> None:
        self._known: dict[str, None] = {}

    def learn(self, call: Call) -> None:
        headers = [value for name, value in call.headers.items() if _HEADER.search(name) and name not in _NOT_SECRET]
        for value in [*headers, *(value for name, value in parse_qsl(call.query) if name in _PARAMETERS)]:
            if _LIKE_A_KEY.fullmatch(key := value.strip().rpartition(" ")[2]):
                self._known.pop(key, None)
                self._known[key] = None
        self._known = dict.fromkeys(list(self._known)[-_MOST_KEYS:])

    def hide(self, text: str) -> str:
        for key in sorted((key for key in self._known if key in text), key=len, reverse=True):
            text = text.replace(key, mask("api-key"))
        return text
