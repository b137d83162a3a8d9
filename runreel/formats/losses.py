"""What an import could not take in, as warnings for its sessions. Each text is the same when it is imported again."""

from collections.abc import Iterator

from runreel.formats.logfile import LogFile
from runreel.schema.values import one_line

# Each warning's code and text.
Losses = Iterator[tuple[str, str]]


def losses_of(log: LogFile, session_id: str) -> Losses:
    if damage := log.damage:
        yield "unreadable-lines", f"{' '.join(damage)} Mend the file, and read or import it again."
    if log.reader is None:
        return
    for what in (one_line(what, 80) for what in log.reader.left_out):
        remedy = log.reader.remedies.get(what, "If you can mend that in the file, read or import it again.")
        yield f"left-out:{what}", f"Left out of the log: {what}. {remedy}"
    for kind in log.reader.unknown_records.get(session_id, ()):
        yield (
            f"unknown-record:{kind}",
            f'Records of the unknown type "{kind}" are kept as they came, and are in no total. '
            "Show the folded events to see them.",
        )
