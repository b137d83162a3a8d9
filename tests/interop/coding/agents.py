"""Each coding agent: how a user has set it up, its command, its tools, and where it keeps its own log.

Its settings name the scripted model, and never the proxy, which `runreel run` must put between them.
"""

import json
import platform
import sys
from pathlib import Path

from tests.interop.coding.task import PROMPT
from tests.interop.model.exchange import Call, Reply


class CodingAgent:
    name: str
    # Below the home folder.
    own_log: str
    variables = {}
    shows_exit_codes = True

    @property
    def folder(self):
        return Path(__file__).parent / self.name

    def programs(self, installed):
        return installed / "node_modules/.bin"

    def delegate(self, errand):
        return []

    def report(self, finding):
        return Reply(finding, to_subagent=True)


class Codex(CodingAgent):
    """On its default model, whose tools are called from scripts."""

    name, own_log = "codex", ".codex/sessions"
    command = ["codex", "exec", "--skip-git-repo-check", PROMPT]
    variables = {"CODEX_API_KEY": "fake"}

    def settings(self, model_url):
        lines = [
            f'openai_base_url = "{model_url}/v1"',
            'approval_policy = "never"',
            'sandbox_mode = "danger-full-access"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "features.plugins = false",
        ]
        return {".codex/config.toml": "\n".join(lines)}

    def shell(self, command):
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command, 'login': False})}))")

    def read(self, path):
        return self.shell(f"cat {path}")

    def edit(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
        return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")

    def delegate(self, errand):
        start = {"task_name": "notes", "message": errand, "fork_turns": "none"}
        calls = {"spawn_agent": start, "wait_agent": {"timeout_ms": 60000}}
        return [Call(name, arguments, namespace="collaboration") for name, arguments in calls.items()]


class GeminiCli(CodingAgent):
    """With no way to sign in saved, as in CI."""

    name, own_log = "gemini-cli", ".gemini/tmp"
    command = ["gemini", "--yolo", "--prompt", PROMPT]
    variables = {"GEMINI_API_KEY": "fake", "GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def settings(self, model_url):
        general = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
        settings = {"general": general, "privacy": {"usageStatisticsEnabled": False}, "tools": {"useRipgrep": False}}
        return {".gemini/settings.json": json.dumps(settings)}

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def read(self, path):
        return Call("read_file", {"file_path": str(path)})

    def edit(self, path, old, new):
        change = {"instruction": "Count quantities.", "old_string": old, "new_string": new}
        return Call("replace", {"file_path": str(path), **change})

    def delegate(self, errand):
        return [Call("invoke_agent", {"agent_name": "generalist", "prompt": errand})]

    def report(self, finding):
        return Reply("", [Call("complete_task", {"result": {"response": finding}})], to_subagent=True)


class Opencode(CodingAgent):
    """On a provider of the user's own, through Chat Completions."""

    name, own_log = "opencode", ".local/share/opencode"
    command = ["opencode", "run", PROMPT]
    variables = {f"OPENCODE_DISABLE_{what}": "1" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")}
    shows_exit_codes = False

    def programs(self, installed):
        """Its install script, which would choose this, is not run."""
        machine = "x64-baseline" if platform.machine() == "x86_64" else "arm64"
        return installed / f"node_modules/opencode-{sys.platform}-{machine}/bin"

    def settings(self, model_url):
        options = {"baseURL": f"{model_url}/v1", "apiKey": "fake"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
        settings = {
            "$schema": "https://opencode.ai/config.json",
            "provider": {"mine": provider},
            "enabled_providers": ["mine"],
            "model": "mine/scripted",
            "permission": "allow",
            "share": "disabled",
        }
        return {".config/opencode/opencode.json": json.dumps(settings)}

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run the test"})

    def read(self, path):
        return Call("read", {"filePath": str(path)})

    def edit(self, path, old, new):
        return Call("edit", {"filePath": str(path), "oldString": old, "newString": new})

    def delegate(self, errand):
        return [Call("task", {"description": "Read the notes", "prompt": errand, "subagent_type": "general"})]


class Pi(CodingAgent):
    """Through Anthropic's API. It has no subagents."""

    name, own_log = "pi", ".pi/agent/sessions"
    command = ["pi", "--provider", "anthropic", "--model", "claude-sonnet-4-5", "--print", PROMPT]
    variables = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def settings(self, model_url):
        return {".pi/agent/models.json": json.dumps({"providers": {"anthropic": {"baseUrl": model_url}}})}

    def shell(self, command):
        return Call("bash", {"command": command})

    def read(self, path):
        return Call("read", {"path": str(path)})

    def edit(self, path, old, new):
        return Call("edit", {"path": str(path), "edits": [{"oldText": old, "newText": new}]})


CODING_AGENTS = {agent.name: agent for agent in (Codex(), GeminiCli(), Opencode(), Pi())}
