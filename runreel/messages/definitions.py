"""The definitions of the tools that a model was offered, from any provider's form into each."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runreel.schema.values import Json, Record, as_dict, as_list, as_records, as_str, first_of, present, unpacked

_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_NAME_IN_TEXT = re.compile(r"""["']name["']: ?["']([^"'\\]{1,200})["']""")
_NO_ARGUMENTS: Record = {"type": "object", "properties": {}}


class Definition(NamedTuple):
    name: str
    description: str
    # Of its arguments. None for a tool that is built in, or that takes free text: only `source` defines those.
    schema: Record | None
    source: Record

    @property
    def common(self) -> Record:
        return present(name=self.name, description=self.description or None)


def read_definitions(tools: Json) -> Iterator[Definition]:
    for tool in map(unpacked, as_list(tools)):
        if isinstance(tool, str):
            yield from (Definition(name, "", None, {}) for name in _names_in(tool))
        elif isinstance(tool, dict):
            declared = as_records(first_of(tool, *_DECLARATIONS))
            yield from map(_read, declared)
            # Gemini can list its own tools in the same object.
            if rest := {name: value for name, value in tool.items() if name not in _DECLARATIONS}:
                yield _read(rest)


def _names_in(text: str) -> list[str]:
    """It is a bare name, or else JSON that a limit on its length has cut short."""
    return _NAME_IN_TEXT.findall(text) or ["…"] if text.lstrip().startswith(("{", "[")) else [text]


def _read(tool: Record) -> Definition:
    inner = as_dict(first_of(tool, "function", "toolSpec", "custom")) or tool
    name, kind = as_str(inner.get("name")), as_str(tool.get("type"))
    schema = as_dict(unpacked(first_of(inner, *_SCHEMAS)))
    is_function = bool(name) and (kind in ("", "function") or bool(schema))
    # Bedrock wraps a schema in `json`.
    schema = _json_schema(schema["json"] if schema.keys() == {"json"} else schema)
    label = name or kind or next(iter(tool), "")
    return Definition(
        label, as_str(inner.get("description")), _NO_ARGUMENTS | as_dict(schema) if is_function else None, tool
    )


def _json_schema(schema: Json) -> Json:
    """Gemini's own dialect has its types in capitals."""
    if isinstance(schema, list):
        return list(map(_json_schema, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        name: value.lower() if name == "type" and isinstance(value, str) and value in _CAPITALS else _json_schema(value)
        for name, value in schema.items()
    }


_CAPITALS = ("OBJECT", "ARRAY", "STRING", "NUMBER", "INTEGER", "BOOLEAN", "NULL")


def _is_anthropics(tool: Record) -> bool:
    """Its built-in tools have a date in their type, as in `bash_20250124`."""
    kind = as_str(tool.get("type"))
    return "input_schema" in tool or kind == "mcp_toolset" or (len(kind) > 8 and kind[-8:].isdigit())


def _strict(tool: Definition) -> Json:
    return (as_dict(tool.source.get("function")) or tool.source).get("strict")


def for_openai(tool: Definition) -> Record | None:
    if tool.schema is None:
        return tool.source if "custom" in tool.source else None
    return {"type": "function", "function": tool.common | present(parameters=tool.schema, strict=_strict(tool))}


def for_responses(tool: Definition) -> Record | None:
    is_own = "type" in tool.source and not (_is_anthropics(tool.source) or first_of(tool.source, "function", "custom"))
    if tool.schema is None:
        return tool.source if is_own else None
    if is_own and tool.source.get("parameters") == tool.schema:
        return tool.source
    # Unless told otherwise, this API alone makes a schema strict.
    return {"type": "function", **tool.common, "parameters": tool.schema, "strict": _strict(tool) is True}


def for_anthropic(tool: Definition) -> Record | None:
    if _is_anthropics(tool.source):
        return {name: value for name, value in tool.source.items() if name != "cache_control"}
    return None if tool.schema is None else tool.common | {"input_schema": tool.schema}


def for_gemini(tool: Definition) -> Record | None:
    if tool.schema is None:
        return tool.source if tool.source and "type" not in tool.source else None
    return {"functionDeclarations": [tool.common | {"parametersJsonSchema": tool.schema}]}


def declared_together(tools: Iterable[Record]) -> list[Record]:
    """Gemini takes all functions in one tool."""
    written: list[Record] = []
    functions: list[Record] = []
    for tool in tools:
        functions += as_list(tool.get("functionDeclarations"))
        written += [] if "functionDeclarations" in tool else [tool]
    return [{"functionDeclarations": functions}, *written] if functions else written
