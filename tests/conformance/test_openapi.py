"""Schemathesis against the OpenAPI document, with the real server, database and keys."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from apps.gate.operation import OPERATIONS, Change
from tests.ai import MAIL
from tests.conformance.support import sample_keys, serving
from tests.instance import PATIENCE
from tests.journeys.people import Assistant

FOLDER = Path(__file__).resolve().parent


def working_arguments(ai):
    sent = ai.call("mail_send_message", **MAIL)
    message = {"message_id": sent["result"]["message_ids"][0]}
    first_pages = {
        name: {"cursor": None} for name, each in OPERATIONS.items() if "cursor" in each.arguments.model_fields
    }
    return first_pages | {
        "guardrails_stop": {"ask_approval": None},
        "guardrails_tighten": {"target": "connection", "effect": "write", "mode": None, "cap": 0, "ask_approval": None},
        "mail_delete_message": message,
        "mail_get_message": message,
        "mail_get_pending_action": {"action_id": sent["action_id"]},
        "mail_send_message": {"to": MAIL["to"], "from_address": None},
    }


def can_succeed(operation):
    """A product that changes nothing has no action to follow."""
    changing = {each.product for each in OPERATIONS.values() if isinstance(each, Change)}
    return operation.product in changing


def test_the_door_answers_as_the_document_says_and_refuses_what_it_forbids(make_instance, tmp_path):
    instance = make_instance()
    key, guardrails_key = sample_keys(instance, 2)
    evidence_key = instance.python("""
        from apps.console.demo import sample_admin
        from apps.grants.connections import create_with_key
        from apps.tenancy.actor import Actor

        admin = sample_admin()
        print(create_with_key(Actor(admin.company_id, admin.id), "Auditor", {"evidence:read": True})[2])
    """).strip()
    command = [Path(sys.executable).with_name("schemathesis"), "--config-file", FOLDER / "schemathesis.toml", "run"]
    command += [f"{instance.url}/api/v1/openapi.json", "--url", instance.url]

    with serving(instance, "config.wsgi:application"):
        env = os.environ | {
            "KEY": key,
            "GUARDRAILS_KEY": guardrails_key,
            "EVIDENCE_KEY": evidence_key,
            "WORKING_ARGUMENTS": json.dumps(working_arguments(Assistant(instance, key))),
            "SCHEMATHESIS_HOOKS": str(FOLDER / "hooks.py"),
        }
        run = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=2 * PATIENCE)

    print(run.stdout, run.stderr)
    assert run.returncode == 0
    answered = defaultdict(set)
    for name, status in map(str.split, (tmp_path / "answers").read_text().splitlines()):
        answered[int(status)].add(name)
    assert answered[200] | answered[202] == {name for name, each in OPERATIONS.items() if can_succeed(each)}
    assert answered[400] >= {name for name, each in OPERATIONS.items() if each.arguments.model_fields}
    assert answered[401] == set(OPERATIONS)
    assert answered[403] <= {"guardrails_stop", "guardrails_tighten"}
