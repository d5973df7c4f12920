import asyncio
import os
import subprocess
import sys

import pytest

from apps.tenancy.models import Company
from tests.browser import run_async
from tests.instance import MANAGE


def test_a_browser_test_can_also_use_the_database_and_a_coroutine(transactional_db, page):
    page.set_content(f"<h1>{Company.objects.create(name='Acme').name}</h1>")
    assert page.inner_text("h1") == run_async(asyncio.sleep(0, "Acme"))


def test_the_browser_leaves_no_event_loop_behind(db):
    assert asyncio.run(asyncio.sleep(0, "ran")) == "ran"
    assert not Company.objects.exists()


@pytest.mark.parametrize(
    ("source", "forbid", "fails"),
    [
        ("def test_it(): pytest.skip('no tool')", "", False),
        ("def test_it(): pytest.skip('no tool')", "1", True),
        ("pytest.skip('no tool', allow_module_level=True)", "1", True),
    ],
)
def test_a_skip_is_named_and_fails_only_when_forbidden(tmp_path, source, forbid, fails):
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}")
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-ra", "-p", "tests.skips", tmp_path],
        cwd=tmp_path,
        env=os.environ | {"FORBID_SKIPS": forbid, "PYTHONPATH": str(MANAGE.parent)},
        capture_output=True,
        text=True,
    )
    assert "no tool" in result.stdout
    assert bool(result.returncode) == fails
