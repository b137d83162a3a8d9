"""The files that a shell command plainly shows, writes, moves or removes. What a program does inside is not seen."""

import posixpath
import re
from collections.abc import Iterator

from runreel.analysis.changes.operations import (
    Append,
    Delete,
    DeleteMatching,
    Move,
    Operation,
    Read,
    Restore,
    Stage,
    Touch,
    Write,
)

_MAY_NAME_FILES = re.compile(r"\b(?:rm|mv|cp|tee|sed|perl|git|cat|nl|head|tail)\s|(?<![0-9=-])>(?!&|\s*/dev/)")
# After one of these, a command's success does not say that each of its parts succeeded.
_FORGIVES = re.compile(r"[;|\n]|(?<!&)&(?!&)|\b(?:if|while|until)\s")
_ENTERS = re.compile(r"cd +['\"]?(/[^\s;&'\"]+)")
_HEREDOC = re.compile(r"<<-?\s*(['\"]?)(\w{1,60})\1")
_TOKEN = re.compile(r"""[0-9&]?>[>&]?|<+|[;&|\n()]+|(?:[^\s;&|()<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++""", re.DOTALL)
_QUOTING = re.compile(r"""'([^']*)'|"([^"]*)"|\\(.)""")
_EXPANDS = re.compile(r"[$`{~]")
_WILDCARD = re.compile(r"[*?\[]")
_QUOTED_WILDCARD = re.compile(r"""\\[*?\[]|(['"])[^'"]*[*?\[][^'"]*\1""")
_IN_PLACE = re.compile(r"-[a-zA-Z]*i|--in-place")
# Stands in a command for the heredoc with this number.
_BODY = "\0"
_LONGEST_COMMAND = 20_000


def folder_entered(command: str) -> str:
    return entered[1].rstrip("/") if (entered := _ENTERS.match(command)) else ""


def operations_in_command(command: str, folder: str) -> Iterator[Operation]:
    """`folder` is where it ran, if the step says."""
    if not _MAY_NAME_FILES.search(command):
        return
    script, bodies = _without_heredocs(command)
    has_all_worked = not _FORGIVES.search(script.strip())
    words: list[str] = []
    for token in [*_TOKEN.findall(script[:_LONGEST_COMMAND]), ";"]:
        if token[0] not in ";&|\n()" or ">" in token:
            words.append(token)
            continue
        if words[:1] == ["cd"] and len(words) == 2:
            folder = posixpath.join(folder, _unquoted(words[1]))
        for operation in _simple_command(words, bodies):
            if has_all_worked or not isinstance(operation, Read):
                yield from _in_folder(operation, folder)
        words = []


def _in_folder(operation: Operation, folder: str) -> Iterator[Operation]:
    """Nothing, if only the shell knew which file is meant."""
    given = {name: path for name in ("path", "to") if (path := getattr(operation, name, ""))}
    paths = {name: posixpath.join(folder, _unquoted(path)) for name, path in given.items()}
    if any(_EXPANDS.search(path) or path.startswith("/dev/") for path in paths.values()):
        return
    if not any(_WILDCARD.search(path) and not _QUOTED_WILDCARD.search(path) for path in given.values()):
        yield operation._replace(**paths)  # type: ignore[arg-type]
    elif isinstance(operation, Delete):
        yield DeleteMatching(paths["path"])


def _without_heredocs(command: str) -> tuple[str, list[str | None]]:
    """And their texts; None for one that the shell would expand."""
    kept: list[str] = []
    bodies: list[str | None] = []
    lines = iter(command.replace(_BODY, "").split("\n"))
    for line in lines:
        if opening := _HEREDOC.search(line):
            body = "".join(f"{each}\n" for each in iter(lambda: next(lines, opening[2]), opening[2]))
            line = line.replace(opening[0], f" {_BODY}{len(bodies)} ", 1)
            bodies.append(body if opening[1] or not re.search(r"[$`\\]", body) else None)
        kept.append(line)
    return "\n".join(kept), bodies


def _simple_command(tokens: list[str], bodies: list[str | None]) -> Iterator[Operation]:
    words, redirections, body = [], [], None
    remaining = iter(tokens)
    for token in remaining:
        if token.startswith(_BODY):
            body = bodies[int(token[1:])] if token[1:].isdecimal() else None
        elif token[-1] in "<>" or token.endswith(">&"):
            redirections.append((token, next(remaining, "")))
        else:
            words.append(token)
    for sign, path in redirections:
        if sign in (">", ">>") and path:
            is_known = words == ["cat"] and body is not None
            yield (Write if sign == ">" else Append)(path, body or "") if is_known else Touch(path)
    name, *rest = (words[1:] if words[:1] in (["git"], ["sudo"]) else words) or [""]
    paths = [word for word in rest if not word.startswith("-")]
    if name == "rm" and "--cached" not in rest:
        yield from map(Delete, paths)
    elif name == "mv" and len(paths) == 2:
        source, target = paths
        yield Move(source, posixpath.join(target, posixpath.basename(source)) if target[-1] in "/." else target)
    elif name == "tee" or (name == "cp" and len(paths) == 2):
        yield from map(Touch, paths[name == "cp" :])
    elif name in ("sed", "perl") and any(map(_IN_PLACE.match, rest)):
        scripts = max(1, rest.count("-e"))
        yield from map(Touch, [path for path in paths if _unquoted(path)][scripts:])
    elif name in ("cat", "nl", "head", "tail", "sed"):
        # Only the last word is sure to be a file, and not a script or an option's value.
        shown = paths[name == "sed" :][-1:]
        yield from (Read(path) for path in shown if not path.lstrip("+").isdecimal())
    elif words[:1] == ["git"]:
        yield from _git(name, rest)


def _git(verb: str, rest: list[str]) -> Iterator[Operation]:
    named = [word for word in rest if not word.startswith("-")]
    if verb in ("add", "commit"):
        yield Stage()
    elif verb == "reset" and "--hard" in rest:
        yield Restore("", named not in ([], ["HEAD"]))
    elif verb == "checkout" and "--" in rest:
        at = rest.index("--")
        yield from (Restore(path, bool(set(rest[:at]) & set(named) - {"HEAD"})) for path in rest[at + 1 :])
    elif verb == "checkout" and named == rest:
        # A lone word may be a branch, which can be called as a folder is. A file's name mostly has a dot.
        is_from_another = len(named) > 1 and named[0] != "HEAD" and "." not in named[0]
        yield from (Restore(path, is_from_another) for path in named if "." in path)
    elif verb == "restore" and ({"--staged", "-S"}.isdisjoint(rest) or not {"--worktree", "-W"}.isdisjoint(rest)):
        yield from (Restore(path, any(word.startswith(("-s", "--source")) for word in rest)) for path in named)


def _unquoted(word: str) -> str:
    return _QUOTING.sub(lambda quoted: quoted[1] or quoted[2] or quoted[3] or "", word)
