"""Node 22 with the official TypeScript MCP client and the conformance suite, which `make node` installs."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.instance import PATIENCE

FOLDER = Path(__file__).resolve().parent
MODULES = FOLDER / "node_modules"
COMMAND = [str(MODULES / ".bin" / "node"), "--no-warnings"]


def need_node():
    if not (MODULES / ".installed").exists():
        pytest.skip("Needs Node 22 and the official MCP tools: install npm, then run `make node`")


class Node:
    """Runs a .mjs or .ts file from a copy beside the packages, so that it may be kept anywhere."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "node_modules").symlink_to(MODULES)
        (folder / "package.json").write_text('{"type": "module"}')

    def command(self, script, *arguments):
        copy = self.folder / Path(script).name
        copy.write_text(Path(script).read_text())
        return [*COMMAND, str(copy), *map(str, arguments)]

    def run(self, script, *arguments, env=None):
        """Returns what it printed. `env` adds to the environment."""
        command, env = self.command(script, *arguments), os.environ | (env or {})
        result = subprocess.run(command, env=env, input="", capture_output=True, text=True, timeout=PATIENCE)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout


@pytest.fixture
def node(tmp_path_factory):
    need_node()
    return Node(tmp_path_factory.mktemp("node"))
