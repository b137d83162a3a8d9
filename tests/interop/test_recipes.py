"""docs/frameworks.md gives the code, settings and versions that `make interop` runs. This needs none installed."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.interop.catalogue import AGENTS, FRAMEWORKS

PAGE = (Path(__file__).parents[2] / "docs/frameworks.md").read_text()
SECTIONS = PAGE.split("\n## ")
# A line of an agent that has one of these is part of its recipe.
TRACING = re.compile(r"instrument|opentelemetry|tracing|provider|trip-1", re.IGNORECASE)

each_framework = pytest.mark.parametrize(
    "agent", [agent for agent in AGENTS if not agent.variant], ids=lambda agent: agent.name
)


def blocks(section, *languages):
    return re.findall(rf"```(?:{'|'.join(languages)})\n(.*?)```", section, re.DOTALL)


def statements(code):
    lines = (re.sub(r"(^|\s)(#|//) .*", "", line).strip() for line in code.splitlines())
    return [line for line in lines if line not in ("", "...")]


def section_of(agent):
    [section] = [section for section in SECTIONS if f"/frameworks/{agent.framework}/agent." in section]
    return section


def words_after(command, section):
    lines = "".join(blocks(section, "sh")).replace("\\\n", "").splitlines()
    return {word for line in lines if line.startswith(command) for word in shlex.split(line.removeprefix(command))}


def test_every_folder_is_run():
    folders = {folder.name for folder in FRAMEWORKS.iterdir()} - {"common"}
    assert folders == {agent.framework for agent in AGENTS}


def test_the_shared_setup_is_the_tested_one():
    [setup] = [section for section in SECTIONS if section.startswith("Setup")]
    assert blocks(setup, "python") == [(FRAMEWORKS / "common/tracing.py").read_text()]
    assert words_after("pip install", setup) == set((FRAMEWORKS / "common/requirements.in").read_text().split())


@each_framework
def test_a_recipes_code_is_the_agents(agent):
    [source] = agent.folder.glob("agent.*")
    tested = statements(source.read_text())
    recipe = [statements(block) for block in blocks(section_of(agent), "python", "js")]
    for block in recipe:
        assert block == [line for line in tested if line in block]
    assert {line for line in tested if TRACING.search(line)} <= {line for block in recipe for line in block}


@each_framework
def test_a_recipes_settings_are_the_agents(agent):
    expected = {f"{name}={value}" for name, value in agent.recipe_settings.items()}
    assert words_after("export", section_of(agent)) == expected


@each_framework
def test_a_recipes_versions_are_the_locked_ones(agent):
    if (agent.folder / "package.json").exists():
        locked = json.loads((agent.folder / "package-lock.json").read_text())["packages"][""]["dependencies"]
        assert words_after("npm install", section_of(agent)) == {f"{name}@{locked[name]}" for name in locked}
    else:
        wanted = set((agent.folder / "requirements.in").read_text().split())
        assert words_after("pip install", section_of(agent)) == wanted
        pins = {re.sub(r"\[.*\]", "", requirement) for requirement in wanted if "==" in requirement}
        assert pins <= set((agent.folder / "requirements.txt").read_text().split())


def test_no_lock_file_names_a_registry():
    locks = [*FRAMEWORKS.glob("*/requirements.txt"), *FRAMEWORKS.glob("*/package-lock.json")]
    assert len(locks) == len({agent.framework for agent in AGENTS})
    assert [lock for lock in locks if re.search(r'"resolved"|index-url|find-links| @ ', lock.read_text())] == []
