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
            f'The log has records of type "{kind}", which Runreel does not know. They are kept as they came, and add '
            "nothing to steps or totals. Show the folded events to see them all; a later Runreel may read them.",
        )
