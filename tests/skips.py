"""With FORBID_SKIPS set, as in CI, a skipped test fails."""

import os

import pytest
from django.db import connection


def skips_forbidden():
    return bool(os.environ.get("FORBID_SKIPS"))


def pytest_configure(config):
    config.addinivalue_line("markers", "postgresql: has a meaning only on PostgreSQL")


def pytest_collection_modifyitems(config, items):
    if connection.vendor == "postgresql":
        return
    marked = [item for item in items if item.get_closest_marker("postgresql")]
    for item in marked:
        if skips_forbidden():  # CI runs it in its other pass.
            items.remove(item)
            config.hook.pytest_deselected(items=[item])
        else:
            item.add_marker(pytest.mark.skip(reason=f"{item.name} needs PostgreSQL: set DATABASE_URL"))


def fail_if_skipped(report):
    if report.skipped and skips_forbidden() and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"FORBID_SKIPS is set. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
