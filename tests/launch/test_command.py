import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.instance import MANAGE, free_port

PROJECT = tomllib.loads(MANAGE.with_name("pyproject.toml").read_text())


def test_version_is_ours_and_not_djangos(make_instance):
    assert make_instance().command("--version") == f"gardefou {PROJECT['project']['version']}\n"


def test_help_lists_our_own_commands_with_start_first(make_instance):
    commands = re.findall(r"^  (\w+)", make_instance().command(), re.MULTILINE)
    assert commands[0] == "start"
    assert "makemigrations" not in commands


def test_another_projects_folder_does_not_hide_our_code(make_instance):
    instance = make_instance()
    (instance.folder / "apps").mkdir()
    (instance.folder / "apps" / "__init__.py").touch()
    assert "start" in instance.command()


@pytest.mark.parametrize(
    ("name", "value", "blamed"),
    [
        ("GARDEFOU_DATA_DIR", f"{MANAGE}/data", None),
        ("GARDEFOU_URL", "gardefou.example", None),
        ("GARDEFOU_URL", "http://gardefou.example:port", None),
        ("GARDEFOU_URL", "https://gardefou.example", "GARDEFOU_TRUSTED_PROXIES"),
        ("GARDEFOU_TRUSTED_PROXIES", "-1", None),
        ("GARDEFOU_CALLS_PER_MINUTE", "0", None),
        ("GARDEFOU_CALLS_PER_DAY", "many", None),
        ("GARDEFOU_ALLOWED_NETWORKS", "the office", None),
        ("GARDEFOU_FROM_EMAIL", "nobody", None),
        ("DATABASE_URL", "mysql://user:hunter2@localhost/name", None),
        ("DATABASE_URL", "hunter2", None),
        ("DATABASE_URL", "sqlite:///no/such/folder", None),
        ("REDIS_URL", "hunter2", None),
        ("EMAIL_URL", "pigeon://user:hunter2@localhost", None),
    ],
)
def test_a_bad_value_is_refused_in_one_line_that_names_it(make_instance, name, value, blamed):
    result = make_instance(env={name: value}).run("start", "--port", free_port())
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert (blamed or name) in line
    assert "hunter2" not in line


def test_every_dependency_is_pinned():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", MANAGE.with_name("requirements.txt").read_text(), re.MULTILINE))
    for line in PROJECT["project"]["dependencies"] + PROJECT["dependency-groups"]["dev"]:
        wanted = Requirement(line)
        pin = pins.get(canonicalize_name(wanted.name))
        assert pin, f"{line}: run `make pin`"
        assert pin in wanted.specifier, f"{line}: run `make pin`"
