"""Playwright on the Chromium found on PATH.

Playwright keeps an event loop running in the test's thread, which Django's ORM and `asyncio.run` both refuse.
So it lives for one test only, and `run_async` runs a coroutine beside it.
"""

import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def run_async(coroutine):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


@pytest.fixture
def browser(request, monkeypatch):
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        pytest.skip(f"{request.node.name} needs Chromium on PATH (on Debian: apt-get install chromium)")
    from playwright.sync_api import sync_playwright

    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=FLAGS) as browser:
        yield browser
        # Under a running loop Django opens connections of their own, which nothing else would close.
        connections.close_all()


@pytest.fixture
def page(browser):
    page = browser.new_page(locale="en-GB")
    page.set_default_timeout(20_000)
    return page
