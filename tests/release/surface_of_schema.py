"""The routes, parameters and fields that `/api/schema` names."""

from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]


def items(schema: Record) -> Iterator[str]:
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            # Callers never see the name of a path's parameter.
            route = "/".join("{}" if part.startswith("{") else part for part in path.split("/"))
            yield from _operation(f"{method.upper()} {route}", operation, schema["components"]["schemas"])


def _operation(route: str, operation: Record, components: Record) -> Iterator[str]:
    yield route
    for parameter in operation.get("parameters", ()):
        if parameter["in"] != "path":
            yield from _fields(f"{route} ?{parameter['name']}", parameter["schema"], components, is_sent=True)
            if parameter.get("required"):
                yield f"{route} requires ?{parameter['name']}"
    for media_type, body in operation.get("requestBody", {}).get("content", {}).items():
        yield f"{route} takes {media_type}"
        yield from _fields(f"{route} body", body["schema"], components, is_sent=True)
    for status, response in operation["responses"].items():
        yield f"{route} {status}"
        for body in response.get("content", {}).values():
            yield from _fields(f"{route} {status} reply", body["schema"], components, is_sent=False)


def _resolved(shape: Record, components: Record) -> Record:
    if "$ref" in shape:
        return components[shape["$ref"].rpartition("/")[2]]
    return _resolved(shape["allOf"][0], components) | shape if "allOf" in shape else shape


def _fields(where: str, shape: Record, components: Record, is_sent: bool) -> Iterator[str]:
    shape = _resolved(shape, components)
    # The owner of a requirement has to be a line of its own.
    if "type" not in shape or (is_sent and shape["type"] == "object"):
        yield where
    if "type" in shape:
        yield f"{where}: {shape['type']}"
    yield from (f"{where} may be {choice}" for choice in shape.get("enum", ()))
    if is_sent and shape.get("nullable"):
        yield f"{where} may be null"
    if is_sent and "default" in shape:
        yield f"{where} defaults to {shape['default']}"
    if "items" in shape:
        yield from _fields(f"{where}[]", shape["items"], components, is_sent)
    for name, field in shape.get("properties", {}).items():
        if not field.get("readOnly" if is_sent else "writeOnly"):
            yield from _fields(f"{where}.{name}", field, components, is_sent)
            if is_sent and name in shape.get("required", ()):
                yield f"{where} requires {name}"
