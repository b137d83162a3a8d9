"""Random work on real files, told as different agents tell it, gives a patch and counts that git agrees with."""

import difflib
import os
import random
import shutil
import subprocess

import pytest

from runreel.analysis.changes.cumulative import changes_of
from runreel.analysis.changes.files import Cause
from runreel.analysis.changes.git_patch import git_patch

NAMES = ["a.py", "src/b.py", "src/deep/c.txt", "with space.md", "数据.csv", 'odd"name', "e.go", "f.go"]
pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


class Agent:
    """It works on `files`, and logs what it does. A careless one changes files that it has not read."""

    def __init__(self, seed, is_careless):
        self.chooser, self.is_careless, self.count = random.Random(seed), is_careless, 0
        self.original = {name: self.text(40) for name in self.chooser.sample(NAMES, 5)}
        self.files, self.seen, self.steps = dict(self.original), set(), []
        for _ in range(self.chooser.randrange(3, 25)):
            self.act(self.chooser.choice(NAMES))

    def line(self):
        self.count += 1
        shape = self.chooser.choice(["line {}", "\tcall({})", "-- {}", "++ {}", "@@ {}", "值 {}\x0c\u2028", "{}: x"])
        return shape.format(f"<{self.count}>") + "\n"

    def text(self, most):
        return "".join(self.line() for _ in range(self.chooser.randrange(1, most)))

    def log(self, name, arguments, **fields):
        self.steps.append({"type": "toolUsed", "toolName": name, "arguments": arguments, **fields})

    def act(self, name):
        path, choice = f"/work/{name}", self.chooser.random()
        if name in self.files and name not in self.seen and (not self.is_careless or self.chooser.random() < 0.4):
            self.read(name, path)
        if name not in self.files or choice < 0.1:
            replaced = name in self.files
            self.files[name] = self.text(12)[: self.chooser.choice([None, None, -1])]
            self.seen.add(name)
            result = "The file has been updated." if replaced else "Created."
            self.log("Write", {"file_path": path, "content": self.files[name]}, result=result)
        elif choice < 0.16:
            del self.files[name]
            self.log("apply_patch", f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch")
        elif choice < 0.2:
            self.read(name, path)
        else:
            self.edit(name, path)

    def read(self, name, path):
        lines, arguments = list(enumerate(self.files[name].split("\n"), 1)), {"file_path": path}
        if self.is_careless and self.chooser.random() < 0.7:
            first = self.chooser.randrange(len(lines))
            lines, arguments = lines[first : first + 9], arguments | {"offset": first + 1, "limit": 9}
        else:
            self.seen.add(name)
        self.log("Read", arguments, result="\n".join(f"{number:6}→{line}" for number, line in lines))

    def edit(self, name, path):
        before = self.files[name]
        lines = [f"{line}\n" for line in before.removesuffix("\n").split("\n")]
        start = self.chooser.randrange(len(lines))
        end = min(len(lines), start + self.chooser.randint(1, 3))
        new = self.text(4)
        style = self.chooser.choice(["replace", "with diff", "diff", "patch"]) if before[-1] == "\n" else "replace"
        old = "".join(lines[start:end])
        self.files[name] = after = before.replace(old[:-1], new[:-1])
        sides = ([f"{line}\n" for line in text.split("\n")[:-1]] for text in (before, after))
        diff = "".join(difflib.unified_diff(*sides, "a", "b"))
        replacement = {"file_path": path, "old_string": old[:-1], "new_string": new[:-1]}
        if style == "patch":
            parts = (" ", lines[max(0, start - 3) : start]), ("-", lines[start:end])
            parts += ("+", [f"{line}\n" for line in new.split("\n")[:-1]]), (" ", lines[end : end + 3])
            body = "".join(sign + line for sign, some in parts for line in some)
            self.log("apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n{body}*** End Patch")
        elif style == "diff":
            self.log("edit_file", {"path": path}, result={"diff": diff})
        else:
            self.log("Edit", replacement, diff=diff if style == "with diff" else None)


def git(folder, *arguments, sent=b""):
    clean = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    return subprocess.run(["git", *arguments], cwd=folder, input=sent, capture_output=True, env=clean, check=False)


def write_tree(folder, files):
    folder.mkdir()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def numstat(folder):
    fields = git(folder, "diff", "--no-index", "--no-renames", "--numstat", "-z", "a", "b").stdout.decode().split("\0")
    return {
        (old if new == "/dev/null" else new)[2:]: tuple(map(int, counts.split()))
        for counts, old, new in zip(fields[::3], fields[1::3], fields[2::3], strict=False)
    }


@pytest.mark.parametrize("is_careless", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_git_takes_the_patch_and_counts_alike(tmp_path, seed, is_careless):
    agent = Agent(seed, is_careless)
    tree = write_tree(tmp_path / "a", agent.original)
    write_tree(tmp_path / "b", agent.files)

    changes = changes_of(((Cause(at, at), step) for at, step in enumerate(agent.steps, 1)), "/work")

    counted, left_out = numstat(tmp_path), {each.name for each in changes.files if each.lack}
    assert is_careless or not left_out
    found = {each.name: each.counts for each in changes.files if not each.lack}
    assert found == {name: counts for name, counts in counted.items() if name not in left_out}
    patch = "".join(git_patch(changes))
    assert patch.count("# Left out: ") == len(left_out)
    assert git(tree, "apply", "--allow-empty", "--whitespace=nowarn", sent=patch.encode()).stderr == b""
    for name in NAMES:
        expected = (agent.original if name in left_out else agent.files).get(name)
        assert ((tree / name).read_bytes().decode() if (tree / name).exists() else None) == expected


def changes_after(*commands, folder="/work"):
    """Of a run that edits `old.py`, writes four files, runs these, and then writes `last.py`."""
    steps = [
        {"toolName": "read_file", "arguments": {"path": "/work/old.py"}, "result": "one\n"},
        {"toolName": "Edit", "arguments": {"path": "/work/old.py", "old_string": "one", "new_string": "two"}},
        *({"toolName": "Write", "arguments": {"path": path, "content": "x\n"}} for path in WRITTEN),
        *({"toolName": "Bash", "arguments": {"command": command}} for command in commands),
        {"toolName": "Write", "arguments": {"path": "/work/last.py", "content": "x\n"}},
    ]
    causes = (Cause(at, at, step["toolName"] == "Bash") for at, step in enumerate(steps, 1))
    return changes_of(zip(causes, steps, strict=True), folder)


WRITTEN = ["/work/a.tmp", "/work/.b.tmp", "/work/sub/c.tmp", "/tmp/scratch.py"]
UNTOUCHED = {"old.py": "modified", "": "outside"} | dict.fromkeys(["a.tmp", ".b.tmp", "sub/c.tmp", "last.py"], "added")


@pytest.mark.parametrize(
    ("commands", "differences"),
    [
        (["rm -f *.tmp"], {"a.tmp": None}),
        (["cd sub && rm ?.tmp"], {"sub/c.tmp": None}),
        (["rm -r s*"], {"sub/c.tmp": None}),
        (["rm -f '*.tmp'", "rm $FILE", "git checkout main", "git checkout -b old.py", "git restore -S old.py"], {}),
        (["git checkout -- old.py"], {"old.py": None}),
        (["git checkout ."], {"old.py": None}),
        (["rm old.py", "git restore old.py a.tmp"], {"old.py": None}),
        (["cd sub && git restore ."], {}),
        (["cd sub && git reset --hard"], {"old.py": None}),
        (["git add -A", "git restore old.py"], {"old.py": "after"}),
        (["git checkout main -- old.py"], {"old.py": "after"}),
        (["cat last.py"], {"last.py": "before"}),
        (["cd /work && sed -n '1,20p' last.py"], {"last.py": "before"}),
        (["cat last.py || true", "cat last.py | wc", "head last.py; ls"], {}),
    ],
)
def test_commands_that_remove_restore_or_show_files(commands, differences):
    found = {each.name: each.lack or each.status for each in changes_after(*commands).files}

    assert found == {name: state for name, state in (UNTOUCHED | differences).items() if state}


def test_a_scratch_file_does_not_move_the_folder_that_paths_are_from():
    assert changes_after(folder="").folder == "/work"
