"""The official MCP conformance suite, in both eras, against the real endpoint."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from tests.conformance.support import sample_keys, serving
from tests.instance import PATIENCE
from tests.node import COMMAND, MODULES, need_node

SUITE = MODULES / "@modelcontextprotocol" / "conformance" / "dist" / "index.js"
CHECKS = tomllib.loads(Path(__file__).with_name("checks.toml").read_text())
# A scenario, or `scenario/check`.
NOT_APPLICABLE = {name for group in CHECKS["not_applicable"] for name in group["names"]}
WIRE = "wire-schema-valid"


@pytest.fixture
def endpoint(make_instance):
    need_node()
    instance = make_instance()
    (key,) = sample_keys(instance, 1)
    with serving(instance, "tests.conformance.entry:application", CONFORMANCE_KEY=key):
        yield f"{instance.url}/mcp"


def run_suite(url, revision, folder):
    """Yields each check with its scenario. The exit status says nothing, since some checks do not apply."""
    options = ["--url", url, "--suite", "all", "--spec-version", revision, "--output-dir", folder]
    subprocess.run([*COMMAND, SUITE, "server", *options], stdout=subprocess.DEVNULL, timeout=PATIENCE)
    for report in folder.glob("*/checks.json"):
        scenario = re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.+", report.parent.name)[1]
        for check in json.loads(report.read_text()):
            yield scenario, check


def test_exactly_the_listed_checks_pass_and_no_other_applies(endpoint, tmp_path):
    passed, failed, set_aside, validated = set(), [], set(), set()
    for revision in CHECKS["passes"]:
        for scenario, check in run_suite(endpoint, revision, tmp_path / revision):
            excuses = NOT_APPLICABLE & {scenario, f"{scenario}/{check['id']}"}
            if excuses and check["id"] != WIRE:
                set_aside |= excuses
            elif check["status"] != "SUCCESS":
                failed.append(f"{revision} {scenario}/{check['id']}: {check['status']} {check.get('errorMessage')}")
            elif check["id"] == WIRE:
                validated.add(revision)
            else:
                passed.add((revision, scenario, check["id"]))

    assert not failed, "\n".join(failed)
    assert passed == {
        (revision, scenario, check)
        for revision, scenarios in CHECKS["passes"].items()
        for scenario, checks in scenarios.items()
        for check in checks
    }
    assert set_aside == NOT_APPLICABLE
    assert validated == set(CHECKS["passes"])
