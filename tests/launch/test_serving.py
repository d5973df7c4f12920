"""CI also runs these against the wheel."""

import re
from urllib.parse import urljoin

import pytest

from tests.instance import Instance
from tests.launch.probes import get


@pytest.fixture(scope="module")
def first_start():
    with Instance(migrated=False, env={"GARDEFOU_URL": ""}) as instance:
        instance.banner = instance.log
        yield instance


def test_a_first_start_prints_its_address_and_a_set_up_link_that_works(first_start):
    address, link = re.findall(r"http://\S+", first_start.banner)
    assert address == first_start.url
    assert link.startswith(first_start.url)
    assert get(link)[0] == 200


def test_a_first_start_prints_only_its_banner(first_start):
    assert first_start.banner.startswith("Gardefou is running")
    assert len(first_start.banner.strip().splitlines()) <= 5


def test_the_health_check_needs_no_sign_in(first_start):
    assert get(f"{first_start.url}/healthz") == (200, '{"status": "ok"}')


def test_pages_come_with_their_static_files(first_start):
    _, page = get(f"{first_start.url}/accounts/login/")
    paths = re.findall(r'"(/static/[^"]+)"', page)
    assert {get(urljoin(first_start.url, path))[0] for path in paths} == {200}


def test_the_french_catalogue_is_compiled(first_start):
    code = "import gettext, django.conf; print(gettext.find('django', django.conf.settings.LOCALE_PATHS[0], ['fr']))"
    assert first_start.python(code).strip().endswith("django.mo")


def test_a_command_run_beside_the_server_links_to_its_port(first_start):
    assert first_start.python("import django.conf; print(django.conf.settings.PUBLIC_URL)").strip() == first_start.url


def test_a_port_in_use_is_refused_in_one_line(first_start):
    result = first_start.run("start", "--port", first_start.port)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert f"Port {first_start.port} is already in use" in line
