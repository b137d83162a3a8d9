"""Builds OTLP/JSON log records for tests."""

from tests.runreel.otlp.spans import START_MS, trace_id


def any_value(held):
    if isinstance(held, dict):
        return {"kvlistValue": {"values": pairs(held)}}
    if isinstance(held, list):
        return {"arrayValue": {"values": list(map(any_value, held))}}
    return {{str: "stringValue", int: "intValue", float: "doubleValue"}[type(held)]: held}


def pairs(attributes):
    return [{"key": key, "value": any_value(held)} for key, held in attributes.items()]


def record(time, name="", body=None, attributes=None, span=None, **fields):
    place = {"traceId": trace_id(), "spanId": f"ab{span:014x}"} if span else {}
    return {
        "timeUnixNano": str((START_MS + time) * 10**6),
        "eventName": name,
        "body": body and any_value(body),
        "attributes": pairs(attributes or {}),
        **place,
        **fields,
    }


def logs(*records):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(records)}]}]}


def post_logs(person, *records):
    response = person.send("POST", "/v1/logs", logs(*records))
    assert (response.status_code, response.json()) == (200, {})


def warning_codes(person, session):
    return [each["code"] for each in person.read(f"/api/session/{session}")["warnings"]]
