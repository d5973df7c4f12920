"""The developer's guide and the tool reference are true: the guide's examples run as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from apps.core.refusal import Code
from tools.reference import PAGE, reference

GUIDE = (Path(__file__).parents[2] / "docs" / "api.md").read_text(encoding="utf-8")
WAITS = r"pending_human_confirmation http\S+/actions/act_\S+\n"


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


@pytest.fixture
def environment(live_server, ai):
    return {"GARDEFOU_URL": live_server.url, "GARDEFOU_KEY": ai.key}


def printed(environment, *command):
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stdout


def test_the_curl_examples(environment):
    output = printed(environment, "sh", "-ec", "\n".join(examples("sh")))
    whoami, asked, forecast = json.loads(f"[{output.replace('}{', '},{')}]")
    assert "mail:send" in whoami["result"]["scopes"]
    assert asked["status"] == "pending_human_confirmation"
    assert (forecast["result"]["would"], forecast["result"]["cost"]["units"]) == ("wait", 2)


def test_the_python_example(environment):
    (code,) = examples("python")
    assert re.fullmatch(f"{WAITS}pending\n", printed(environment, sys.executable, "-c", code))


def test_the_typescript_example(environment, node, tmp_path):
    (code,) = examples("ts")
    (tmp_path / "example.ts").write_text(code)
    assert re.fullmatch(WAITS, node.run(tmp_path / "example.ts", env=environment))


def test_the_guide_explains_every_refusal_code_that_a_program_can_get():
    on_screen_only = {Code.SECOND_FACTOR_REQUIRED, Code.SECOND_FACTOR_WRONG}
    assert [code for code in Code if code not in on_screen_only and f"`{code}`" not in GUIDE] == []


def test_the_tool_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "Run `make reference`."
