"""Google's generateContent, on the Gemini API and on Vertex AI."""

import re
from collections.abc import Iterator

from runreel.messages.message import SYSTEM, Media, Part, Text, Thinking, ToolCall, ToolResult
from runreel.messages.replies.reply import Reply, extend, joined
from runreel.schema.values import Json, Record, as_dict, as_records, as_str, as_text, first_of, present

_PATH_STEP = re.compile(r"\.([^.\[]+)|\[([0-9]{1,6})\]|\['([^']*)'\]")
_TOOL_NAMES = {"GOOGLE_SEARCH_WEB": "google_search", "GOOGLE_SEARCH_IMAGE": "image_search"}
_FAILED_OUTCOMES = ("OUTCOME_FAILED", "OUTCOME_DEADLINE_EXCEEDED")


class GeminiContent(Reply):
    api, route = "gemini.generate_content", ".*:(?:generateContent|streamGenerateContent)"
    messages_field, system_field = "contents", "systemInstruction"
    id_field, model_field = "responseId", "modelVersion"

    def __init__(self) -> None:
        super().__init__()
        # By their index, as text: a server may send any value.
        self._candidates: dict[str, Record] = {}

    @staticmethod
    def model_in(path: str) -> str:
        """A request names its model only in its path."""
        return path.partition("?")[0].rpartition(":")[0].rpartition("models/")[2]

    @staticmethod
    def system_message(system: Json) -> Record:
        return {"role": SYSTEM, "parts": first_of(system, "parts") or [{"text": as_text(system)}]}

    def take_chunk(self, chunk: Record) -> None:
        self._fields |= chunk
        for piece in as_records(chunk.get("candidates")):
            content = {"role": "model", "parts": []}
            candidate = self._candidates.setdefault(as_text(piece.get("index") or 0), {"content": content})
            # An early chunk can have empty metadata, and so can a late one.
            candidate |= {name: value for name, value in piece.items() if name != "content" and value != {}}
            for part in as_records(as_dict(piece.get("content")).get("parts")):
                _add_part(candidate["content"]["parts"], joined(part))

    @property
    def body(self) -> Record:
        if not self._candidates:
            return self._fields
        return self._fields | {"candidates": joined(list(self._candidates.values()))}

    @property
    def stop_reason(self) -> Json:
        return self._candidate().get("finishReason") or self._block_reason()

    @property
    def error(self) -> Json:
        return f"The prompt was blocked: {reason}" if (reason := self._block_reason()) else super().error

    def _block_reason(self) -> str:
        return as_text(first_of(self._fields.get("promptFeedback"), "blockReason"))

    def _candidate(self) -> Record:
        return next((each for each in as_records(self.body.get("candidates")) if not each.get("index")), {})

    def _parts(self) -> Iterator[Part]:
        candidate = self._candidate()
        parts = [part for sent in as_records(first_of(candidate.get("content"), "parts")) for part in _read(sent)]
        named = {part.name for part in parts if isinstance(part, ToolCall) and part.provider_only}
        # Metadata does not say when a tool ran, but the words rest on it.
        at = next((at for at, part in enumerate(parts) if not isinstance(part, Thinking)), len(parts))
        yield from parts[:at]
        yield from (call for call in _calls_in_metadata(candidate) if call.name not in named)
        yield from parts[at:]


def _add_part(parts: list[Record], part: Record) -> None:
    last = parts[-1] if parts else {}
    call, open_call = as_dict(part.get("functionCall")), as_dict(last.get("functionCall"))
    if _is_plain(last) and _is_plain(part) and bool(last.get("thought")) == bool(part.get("thought")):
        extend(last, "text", part["text"])
    elif "functionCall" in part and open_call.pop("willContinue", None):
        open_call |= call
        last |= part | {"functionCall": open_call}
        _take_partial_arguments(open_call)
    elif part != {"text": ""}:
        parts.append(part)
        _take_partial_arguments(call)


def _is_plain(part: Record) -> bool:
    """A part that has a signature must go back to the model as it came."""
    return "text" in part and part.keys() <= {"text", "thought"}


def _take_partial_arguments(call: Record) -> None:
    """Vertex AI can stream a call's arguments, each under its JSON path."""
    for piece in as_records(call.pop("partialArgs", None)):
        steps = _PATH_STEP.findall(as_str(piece.get("jsonPath")))
        holder: Json = call
        place: str | int = "args"
        for name, index, quoted in steps:
            kind = list if index else dict
            if type(_member(holder, place)) is not kind:
                holder[place] = kind()
            holder = holder[place]
            place = min(int(index), len(holder)) if index else name or quoted
        so_far = _member(holder, place)
        if isinstance(text := piece.get("stringValue"), str):
            holder[place] = as_str(so_far) + text
        elif steps:
            holder[place] = piece.get("numberValue", piece.get("boolValue"))


def _member(holder: Json, place: str | int) -> Json:
    """Makes room for it, if it is new."""
    if isinstance(holder, dict):
        return holder.setdefault(place, None)
    if place == len(holder):
        holder.append(None)
    return holder[place]


def _read(part: Record) -> Iterator[Part]:
    if text := as_str(part.get("text")):
        yield Thinking(text) if part.get("thought") else Text(text)
    elif call := as_dict(part.get("functionCall")):
        yield ToolCall(as_text(call.get("id")), as_text(call.get("name")), call.get("args"))
    elif code := as_dict(part.get("executableCode")):
        arguments = present(code=code.get("code"), language=code.get("language"))
        yield ToolCall(as_text(code.get("id")), "code_execution", arguments, provider_only=True)
    elif ran := as_dict(part.get("codeExecutionResult")):
        yield ToolResult(as_text(ran.get("id")), ran.get("output"), ran.get("outcome") in _FAILED_OUTCOMES)
    elif call := as_dict(part.get("toolCall")):
        kind = as_str(first_of(call, "toolType", "toolName"))
        yield ToolCall(
            as_text(call.get("id")), _TOOL_NAMES.get(kind, kind.lower()), call.get("args"), provider_only=True
        )
    elif ran := as_dict(part.get("toolResponse")):
        yield ToolResult(as_text(ran.get("id")), ran.get("response"))
    elif (media_type := as_str(first_of(inline := part.get("inlineData"), "mimeType"))) and not part.get("thought"):
        kind, data = media_type.partition("/")[0], as_str(first_of(inline, "data"))
        yield Media([{"type": kind, "fileName": kind, "url": f"data:{media_type};base64,{data}"}])


def _calls_in_metadata(candidate: Record) -> Iterator[ToolCall]:
    grounding = as_dict(candidate.get("groundingMetadata"))
    chunks = (
        first_of(chunk, "web", "retrievedContext", "maps") for chunk in as_records(grounding.get("groundingChunks"))
    )
    sources = [present(url=each.pop("uri", None)) | each for each in map(dict, as_records(list(chunks)))]
    for field, name in (("webSearchQueries", "google_search"), ("retrievalQueries", "retrieval")):
        if queries := grounding.get(field):
            yield ToolCall("", name, {"queries": queries}, ToolResult("", sources), provider_only=True)
    for page in as_records(first_of(candidate.get("urlContextMetadata"), "urlMetadata")):
        status = as_str(page.get("urlRetrievalStatus"))
        result = ToolResult("", status, is_error=status.endswith(("ERROR", "PAYWALL", "UNSAFE")))
        yield ToolCall("", "url_context", {"url": page.get("retrievedUrl")}, result, provider_only=True)
