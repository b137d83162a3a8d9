"""No reader takes another's file, whatever their order."""

import io

import pytest

from runreel.errors import InvalidInput
from runreel.formats.chat_messages import ChatMessagesReader
from runreel.formats.logfile import LogFile, UnknownFormat, logs_in
from runreel.formats.registry import READERS
from tests.running import SAMPLES, needs_corpus
from tests.runreel.formats.samples import LOGS, encoded


def claims(log, stream):
    """Most logs hold a list of messages, so that reader counts only where it is alone."""
    next(log.read(stream), None)
    readers = [reader for reader in READERS if reader.recognises(log.reader.origin.sample)]
    return [reader for reader in readers if reader is not ChatMessagesReader] or readers


@pytest.mark.parametrize("name", LOGS)
def test_one_reader_claims_each_sample(name):
    assert len(claims(LogFile(), io.BytesIO(encoded(LOGS[name])))) == 1


@pytest.mark.parametrize(
    "line",
    [
        {"type": "user", "uuid": "a", "parentUuid": None, "sessionId": "s", "message": {"parts": [{"text": "Hello"}]}},
        {"type": "tool_call", "subtype": "started", "call_id": "a", "session_id": "s"},
    ],
)
def test_an_unknown_agent_whose_lines_look_familiar_is_refused(line):
    with pytest.raises(UnknownFormat):
        list(LogFile().read(io.BytesIO(encoded((line, line)))))


@needs_corpus
def test_one_reader_claims_each_real_log():
    paths = [path for folder in ("corpus", "cases/logs", "cases/log-reports") for path in logs_in(SAMPLES / folder)]
    found = {}
    for path in paths:
        with (log := LogFile(path)).open() as stream:
            try:
                found[path] = claims(log, stream)
            except InvalidInput:
                assert path.suffix == ".json", path
    assert found
    assert {path: readers for path, readers in found.items() if len(readers) != 1} == {}
