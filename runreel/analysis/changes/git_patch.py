"""A run's changes as a patch for `git apply`, which passes over the notes at its top."""

from collections.abc import Iterator

from runreel.analysis.changes.cumulative import LACKS, ChangedFile, Changes

_MODE = "100644"


def git_patch(changes: Changes) -> Iterator[str]:
    yield from (f"# {note}\n" for note in _notes(changes))
    # A file is moved away before another takes its name.
    for changed in sorted(changes.files, key=lambda each: each.status == "added"):
        if not changed.lack:
            yield from _header(changed)
            yield from changed.diff_lines(for_git=True)


def _notes(changes: Changes) -> Iterator[str]:
    if not changes.files:
        yield "The log shows no file that was changed with a file tool."
    elif changes.folder:
        yield f"Paths are from {_quoted(changes.folder)}. If that is inside a repository, add --directory=ITS_PATH."
    for changed in changes.files:
        if changed.lack:
            yield f"Left out: {_quoted(changed.name or changed.file.path)}: {LACKS[changed.lack]}."
        elif changed.is_masked:
            yield f"Has masks in place of some text: {_quoted(changed.name)}"
    for changed in changes.by_commands:
        yield f"Left out: {_quoted(changed.name or changed.file.path)}: a command changed it."
    if changes.hidden_steps:
        yield f"Left out: file steps that this link hides ({changes.hidden_steps})."


def _header(changed: ChangedFile) -> Iterator[str]:
    status = changed.status
    old, new = (
        _quoted(f"a/{changed.old_name}"),
        _quoted(f"b/{changed.old_name if status == 'deleted' else changed.name}"),
    )
    yield f"diff --git {old} {new}\n"
    if status == "moved":
        yield f"rename from {_quoted(changed.old_name)}\nrename to {_quoted(changed.name)}\n"
    elif status != "modified":
        yield f"{'new' if status == 'added' else 'deleted'} file mode {_MODE}\n"
    if any(changed.counts):
        yield f"--- {'/dev/null' if status == 'added' else old}\n+++ {'/dev/null' if status == 'deleted' else new}\n"


def _quoted(path: str) -> str:
    """As git writes a name that is not plain, so that none can end its line or begin another."""
    escaped = "".join(
        each if each.isprintable() and each not in '"\\' else "".join(f"\\{byte:03o}" for byte in each.encode())
        for each in path
    )
    return path if escaped == path and " " not in path else f'"{escaped}"'
