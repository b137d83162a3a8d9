"""LangChain's messages, in the three ways in which it writes them."""

from runreel.schema.values import Json, Record, as_dict, as_list, as_str

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}


def message_in(sent: Json) -> Record | None:
    """With a `role`, and out of its envelope. None if it is not one of LangChain's."""
    outer = as_dict(sent)
    fields = as_dict(outer.get("kwargs") if "lc" in outer else outer.get("data")) or outer
    class_name = as_str(next(reversed(as_list(outer.get("id"))), ""))
    kind = (
        as_str(fields.get("type") or class_name or outer.get("type"))
        .lower()
        .removesuffix("chunk")
        .removesuffix("message")
    )
    if kind not in _ROLES or "content" not in fields or "role" in fields:
        return None
    return fields | {"role": _ROLES[kind], "is_error": fields.get("status") == "error"}
