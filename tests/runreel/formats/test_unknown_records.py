import copy
import io
from functools import reduce
from operator import getitem

import pytest

from runreel.formats.logfile import LogFile, UnknownFormat
from tests.runreel.formats.agent_logs import gemini_call, gemini_header, gemini_reply
from tests.runreel.formats.samples import LOGS, encoded

ASKED = {"role": "user", "content": "List the files"}
SAID = {"role": "assistant", "content": "Looking"}
CALL = {"name": "ls", "args": {}}


def read(log):
    file = LogFile()
    return file, list(file.read(io.BytesIO(encoded(log))))


@pytest.mark.parametrize(
    ("name", "place", "record"),
    [
        ("openhands-v0", (), {"action": "novel", "source": "environment", "args": {"x": "MARK"}}),
        ("openhands-v0", (), {"observation": "novel", "source": "agent", "content": "MARK"}),
        *(
            (name, place, {"type": "novel", "x": "MARK"})
            for name, place in [
                ("openhands-v0", ()),
                ("swe-agent", ("trajectory",)),
                ("swe-agent", ("history",)),
                ("mini-v2", ("messages",)),
                ("atif", ("steps",)),
                ("atif", ("subagent_trajectories", 0, "steps")),
                ("openai", ()),
                ("anthropic", ("messages",)),
                ("manus", ("data", "segments", 0, "events")),
            ]
        ),
        ("openai", (), {"role": "assistant", "content": [{"type": "novel", "text": "MARK"}]}),
        ("openai", (), SAID | {"toolInvocations": [{"name": "MARK"}]}),
        ("atif", ("steps",), {"source": "agent", "message": [{"type": "novel", "x": "MARK"}]}),
        ("cast-v2", (), [9, "z", "MARK"]),
    ],
)
def test_a_record_of_an_unknown_type_is_kept(name, place, record):
    log = copy.deepcopy(LOGS[name])
    records = list(log) if isinstance(log, tuple) else log
    reduce(getitem, place, records).append(record)
    _, items = read(tuple(records) if isinstance(log, tuple) else records)
    assert "MARK" in repr(items)


@pytest.mark.parametrize(
    "log",
    [
        (ASKED, SAID, {"type": "tool_use", **CALL}),
        ({"type": "begin"}, ASKED, {"type": "step"}, {"type": "end", "messages": [SAID]}, {"type": "exit"}),
        {"messages": [ASKED, SAID | {"toolCalls": [CALL]}]},
        [ASKED, {"role": "assistant", "content": [{"type": "toolRequest", **CALL}]}],
        [ASKED, SAID, {"role": "toolResult", "content": "a.py"}],
    ],
)
def test_another_agents_log_is_not_taken_for_plain_messages(log):
    with pytest.raises(UnknownFormat):
        read(log)


def test_an_unknown_block_in_a_gemini_result_is_kept():
    call = gemini_call("a", "ls", {}, "a.py")
    call["result"].append({"novel": "MARK"})
    assert "MARK" in repr(read((gemini_header(), gemini_reply(1, "Looking", call)))[1])


@pytest.mark.parametrize("count", ["NaN", "null"])
def test_a_token_count_that_is_no_number_is_reported(count):
    log = encoded((gemini_header(), gemini_reply(1, "Looking") | {"tokens": {"input": 4711, "output": 7}}))
    list((file := LogFile()).read(io.BytesIO(log.replace(b"4711", count.encode()))))
    assert "token count that is not a number" in file.warnings[0]


def test_lines_that_end_in_a_carriage_return_are_named_as_the_cause():
    with pytest.raises(UnknownFormat, match="carriage return"):
        list(LogFile().read(io.BytesIO(encoded((ASKED, SAID)).replace(b"\n", b"\r"))))
