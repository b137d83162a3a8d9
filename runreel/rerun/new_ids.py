"""A tool can make up an id, and the model then names it in a call. In a rerun the tool has made up another."""

import re

from runreel.rerun.requests import Asked
from runreel.schema.values import Json, map_strings

_ARGUMENTS = ("arguments", "input", "args")


class NewIds:
    def __init__(self) -> None:
        self._by_recorded: dict[str, str] = {}

    def learn(self, then: Asked, now: Asked) -> None:
        """From texts that are the same but for their noise. An id that both runs have stands for itself."""
        old_ids, new_ids = ({text for kind, text in each.noise if kind == "id"} for each in (then, now))
        for old, new in zip(then.entries, now.entries, strict=False) if old_ids - new_ids else ():
            if old.noise and old.text == new.text:
                for (_, before), (_, after) in zip(old.noise, new.noise, strict=False):
                    if before in old_ids and before not in new_ids and after not in old_ids:
                        self._by_recorded.setdefault(before, after)

    def put_in(self, reply: Json) -> Json:
        """Only in the arguments of calls. The model's words stay as it said them."""
        if not self._by_recorded:
            return reply
        known = re.compile("|".join(map(re.escape, sorted(self._by_recorded, key=len, reverse=True))))

        def renamed(text: str) -> str:
            return known.sub(lambda found: self._by_recorded[found[0]], text)

        def visit(value: Json) -> Json:
            if isinstance(value, dict):
                return {
                    name: map_strings(each, renamed) if name in _ARGUMENTS else visit(each)
                    for name, each in value.items()
                }
            return list(map(visit, value)) if isinstance(value, list) else value

        return visit(reply)
