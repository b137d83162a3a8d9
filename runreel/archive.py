"""Runreel's own export format.

JSON lines: a header `{"runreelExport": VERSION, "session": …}`, then the events in order of arrival. Before the first
event that refers to a file comes `{"runreelBlob": REF, "data": BASE64}`. A zip holds the same lines as `session.jsonl`,
with each file under `blobs/` in place of its `data`.

Version 2 is the compact form. Each message of the model calls' inputs comes once, as `{"runreelMessage": NUMBER,
"message": …}`, and in place of `messages` a later call has `messageRanges`: pairs of first and last numbers.
Tools and parameters are kept like messages, and their pairs are in `settingRanges`, by field.
"""

VERSION = 2
PLAIN_VERSION = 1
HEADER_FIELD = "runreelExport"
BLOB_FIELD = "runreelBlob"
MESSAGE_FIELD = "runreelMessage"
RANGES_FIELD = "messageRanges"
SETTING_RANGES_FIELD = "settingRanges"
LINES_NAME = "session.jsonl"


def blob_name(digest: str) -> str:
    return f"blobs/{digest}"
