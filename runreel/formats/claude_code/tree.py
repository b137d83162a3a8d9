"""Finds where a Claude Code conversation went back, from each line's `parentUuid`."""

from runreel.schema.values import Record, as_dict, as_records, as_str

_START = ""


class Tree:
    """Parallel calls, hooks and progress fork the lines too, though the model is sent them all. So lines are grouped
    by the prompt or reply that they follow, and only a message that skips one of those goes back.
    """

    def __init__(self) -> None:
        # The id of the main agent's latest event. The reader keeps it up.
        self.tip: str | None = None
        self._current = _START
        self._groups: dict[str, str] = {}
        self._last_events: dict[str, str | None] = {_START: None}
        self._is_chained = False

    def goes_back(self, line: Record) -> bool:
        """Take in the main agent's next line. If it goes back, `tip` is now the event that it follows."""
        if not (line_id := as_str(line.get("uuid"))):
            return False
        group, left = _group_begun_by(line), self._current
        before = self._group_of_parent(line)
        self._groups[line_id] = group or before
        if not group or group == left:
            return False
        self._current, self._last_events[left] = group, self.tip
        if before in (left, group):
            return False
        self.tip = self._last_events[before]
        return True

    def _group_of_parent(self, line: Record) -> str:
        parent = as_str(line.get("parentUuid"))
        self._is_chained |= parent in self._groups
        # A compaction begins a new chain, and undoes nothing.
        if _has_result(line) or line.get("subtype") == "compact_boundary" or line.get("isCompactSummary"):
            return self._current
        if not parent and self._is_chained and line.get("type") != "assistant" and "parentUuid" in line:
            return _START
        return self._groups.get(parent, self._current)


def _group_begun_by(line: Record) -> str:
    if line.get("type") == "assistant":
        return as_str(as_dict(line.get("message")).get("id")) or as_str(line["uuid"])
    is_prompt = line.get("type") == "user" and not (line.get("isMeta") or _has_result(line))
    return as_str(line["uuid"]) if is_prompt else ""


def _has_result(line: Record) -> bool:
    return any(block.get("type") == "tool_result" for block in as_records(as_dict(line.get("message")).get("content")))
