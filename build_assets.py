"""Builds the browser bundle and the translations. Hatch runs this for a wheel; `make` runs it in a checkout."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent


def build_assets() -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise SystemExit(
            "Building Runreel from source needs Node.js 20 or later, with npm. A built wheel needs neither."
        )
    if not (ROOT / "node_modules").exists():
        subprocess.run([npm, "ci", "--omit=dev", "--no-audit", "--no-fund"], cwd=ROOT, check=True)
    subprocess.run([npm, "run", "--silent", "build"], cwd=ROOT, check=True)
    for source in ROOT.glob("replay_project/locale/*/LC_MESSAGES/*.po"):
        with source.open("rb") as text, source.with_suffix(".mo").open("wb") as compiled:
            write_mo(compiled, read_po(text))


class AssetsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            return
        build_assets()
        if version != "editable":
            build_data["artifacts"].append("*.mo")
            for name in ("templates", "static/dist", "static/icon.svg"):
                build_data["force_include"][name] = f"replay_project/{name}"


if __name__ == "__main__":
    build_assets()
