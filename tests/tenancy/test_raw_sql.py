"""Hand-written SQL escapes the company in scope, so each module that holds some is named here and read with care."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
ALLOWED = {
    "apps/core/sql.py",
    "apps/gate/counters.py",
    "apps/grants/standing.py",
    "apps/journal/writing.py",
    "apps/oauth/credentials.py",
    "apps/tenancy/compiled.py",
}
RAW_CALLS = {"cursor", "raw", "extra", "RawSQL", "RunSQL"}


def holds_raw_sql(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in RAW_CALLS:
            return True
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            if any(f"{prefix}{alias.name}.".startswith("apps.core.sql.") for alias in node.names):
                return True
    return False


def test_only_the_listed_modules_hold_raw_sql():
    found = {path.relative_to(ROOT).as_posix() for path in (ROOT / "apps").rglob("*.py") if holds_raw_sql(path)}

    assert found == ALLOWED
