"""Runreel's own export format.

JSON lines: a header `{"runreelExport": VERSION, "session": …}`, then the events in order of arrival. Before the first
event that refers to a file comes `{"runreelBlob": REF, "data": BASE64}`. A zip holds the same lines as `session.jsonl`,
with each file under `blobs/` in place of its `data`.
"""

VERSION = 1
HEADER_FIELD = "runreelExport"
BLOB_FIELD = "runreelBlob"
LINES_NAME = "session.jsonl"


def blob_name(digest: str) -> str:
    return f"blobs/{digest}"
