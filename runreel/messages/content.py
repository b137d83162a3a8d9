"""The words in a message's content."""

from runreel.schema.values import Json, as_str, as_text

PLAIN_TEXT_TYPES = ("text", "input_text", "output_text")
_TYPES_WITH_WORDS = (*PLAIN_TEXT_TYPES, "summary_text", "message")


def text_of(content: Json) -> str:
    """The words of a message, whether it is a string, a list of blocks, or a message that holds either."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n\n".join(filter(None, map(text_of, content)))
    if not isinstance(content, dict):
        return as_text(content)
    if content.get("type", "text") not in _TYPES_WITH_WORDS:
        return ""
    return as_str(content.get("text") or content.get("value")) or text_of(
        content.get("content") or content.get("parts")
    )


def words_in(value: Json) -> str:
    """For a field that should hold text: its words, or else the value as JSON, so that nothing is lost."""
    return text_of(value) or as_text(value)
