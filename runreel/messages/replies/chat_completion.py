"""OpenAI's Chat Completions API, and the servers that follow it."""

from collections.abc import Iterable

from runreel.messages.message import ASSISTANT, Part
from runreel.messages.reading import read_message
from runreel.messages.replies.reply import Reply, extend, joined
from runreel.schema.values import Json, Record, as_dict, as_records, as_text, present

# Some servers repeat these in every chunk. Any other string comes in pieces.
_LABELS = ("role", "id", "type", "name", "format", "finish_reason", "native_finish_reason", "stop_reason")


class ChatCompletion(Reply):
    api, route = "openai.chat", "/chat/completions"

    def __init__(self) -> None:
        super().__init__()
        self._streamed: Record = {}

    def take_chunk(self, chunk: Record) -> None:
        # Azure's first chunk has an empty id and model. `obfuscation` pads a chunk.
        self._fields |= {name: value for name, value in chunk.items() if value and name != "obfuscation"}
        choices = [{"index": 0} | choice for choice in as_records(chunk.get("choices"))]
        _merge(self._streamed, {"choices": choices})

    @property
    def body(self) -> Record:
        if not self._streamed:
            return self._fields
        choices = joined(self._streamed["choices"])
        for choice in choices:
            sent = as_dict(choice.pop("delta", None)) or as_dict(choice.get("message"))
            choice["message"] = {"role": ASSISTANT, "content": None} | sent
            for call in as_records(sent.get("tool_calls")):
                call.pop("index", None)
        return self._fields | {"object": "chat.completion", "choices": choices}

    @property
    def stop_reason(self) -> Json:
        return self._choice().get("finish_reason")

    def _parts(self) -> Iterable[Part]:
        return read_message(as_dict(self._choice().get("message")) | {"role": ASSISTANT}).parts

    def _choice(self) -> Record:
        return next((choice for choice in as_records(self.body.get("choices")) if not choice.get("index")), {})


def _merge(whole: Record, piece: Record) -> None:
    for name, value in present(**piece).items():
        if isinstance(value, str) and name not in _LABELS:
            extend(whole, name, value)
        elif isinstance(value, dict):
            whole[name] = as_dict(whole.get(name))
            _merge(whole[name], value)
        elif isinstance(value, list):
            whole[name] = whole[name] if type(whole.get(name)) is list else []
            for member in value:
                _merge_member(whole[name], member)
        elif value or name not in whole:
            whole[name] = value


def _merge_member(members: list[Json], piece: Json) -> None:
    if isinstance(piece, dict) and "index" in piece:
        place = as_text(piece["index"])
        last = next((each for each in reversed(as_records(members)) if as_text(each.get("index")) == place), None)
        # Some servers give every call the index 0.
        if last and not any(
            piece.get(name) and last.get(name) not in (None, "", piece[name]) for name in ("id", "type")
        ):
            return _merge(last, piece)
        members.append({})
        return _merge(members[-1], piece)
    return members.append(joined(piece))
