"""At every cut of other people's runs, the messages obey each API's rules."""

import gzip
import json

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from runreel.errors import InvalidInput
from runreel.runs.reading import read_run
from tests.running import CORPUS, SAMPLES, needs_corpus
from tests.runreel.runs.rules import check_every_cut

pytestmark = needs_corpus
CASES = sorted(SAMPLES.glob("cases/*/*/case.json")) if SAMPLES else []


def files_of(case, *ways):
    patterns = [step[way] for step in json.loads(case.read_bytes())["send"] for way in ways if way in step]
    found = (path for pattern in patterns for path in sorted(case.parent.glob(pattern)))
    return [file for path in found for file in (sorted(path.rglob("*.jsonl")) if path.is_dir() else [path])]


def as_json(request):
    body = gzip.decompress(request.read_bytes()) if request.suffix == ".gz" else request.read_bytes()
    return MessageToDict(ExportTraceServiceRequest.FromString(body)) if ".pb" in request.suffixes else json.loads(body)


def is_readable(log):
    try:
        return bool(list(read_run(log)))
    except InvalidInput:
        return False


@pytest.mark.parametrize(
    "path", sorted(set(CORPUS.glob("*/*")) - set(CORPUS.glob("asciicast/*"))), ids=lambda path: path.name
)
@pytest.mark.exhaustive
def test_every_cut_of_a_real_run_is_acceptable(path):
    check_every_cut(path)


@pytest.mark.parametrize("case", [case for case in CASES if files_of(case, "otlp")], ids=lambda case: case.parent.name)
def test_every_cut_of_a_traced_case_is_acceptable(case, tmp_path):
    traces = tmp_path / "traces.jsonl"
    traces.write_text("\n".join(json.dumps(as_json(request)) for request in files_of(case, "otlp")))
    check_every_cut(traces)


@pytest.mark.exhaustive
def test_every_cut_of_each_other_case_in_a_known_format_is_acceptable():
    logs = [log for case in CASES for log in files_of(case, "import", "events") if is_readable(log)]
    assert logs
    for log in logs:
        print(log)
        check_every_cut(log)
