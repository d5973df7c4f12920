"""Loaded by schemathesis. Left alone, most of its requests die on an unknown id or a reused idempotency key."""

import itertools
import json
import os
import re
from collections import defaultdict
from pathlib import Path

import schemathesis

# Arguments that lead somewhere, by operation. None leaves an argument out.
WORKING = json.loads(os.environ["WORKING_ARGUMENTS"])
# How pydantic words a broken type or bound, all of which the document can and must tell.
SCHEMA_PROBLEM = re.compile(r"(Input|String|List) should|Field required|Extra inputs")

serial = itertools.count()
turns = defaultdict(lambda: itertools.cycle((True, False)))


def name_of(case):
    return case.operation.definition.raw["operationId"]


def is_valid(case):
    return case.meta.generation.mode.is_positive


@schemathesis.hook
def before_call(context, case, kwargs):
    # A changed case is judged anew, and would be given back the credential that it is meant to lack.
    if getattr(case.meta.phase.data, "parameter", None) == "Authorization":
        return
    leads_somewhere = is_valid(case) and next(turns[name_of(case)])
    arguments = case.body if isinstance(case.body, dict) else case.query
    keep_one_fresh_key((case.headers, "Idempotency-Key"), (arguments, "idempotency_key"))
    if leads_somewhere and arguments is not None:
        for name, value in WORKING.get(name_of(case), {}).items():
            place = case.path_parameters if name in case.path_parameters else arguments
            place.pop(name, None)
            if value is not None:
                place[name] = value


def keep_one_fresh_key(*places):
    """A malformed key stays as it is, and alone, so that it is the reason for the refusal."""
    given = [(place, name) for place, name in places if place and place.get(name) is not None]
    sound = [(place, name) for place, name in given if isinstance(place[name], str) and 0 < len(place[name]) <= 200]
    if sound and sound == given:
        place, name = sound.pop()
        place[name] = f"{next(serial)}-{place[name]}"[:200]
    for place, name in sound:
        del place[name]


@schemathesis.hook
def after_call(context, case, response):
    with Path("answers").open("a") as answers:
        print(name_of(case), response.status_code, file=answers)


@schemathesis.check
def the_door_is_no_stricter_than_the_document(context, response, case):
    if is_valid(case) and response.status_code == 400:
        for problem in response.json()["details"].get("problems", []):
            assert not SCHEMA_PROBLEM.match(problem["problem"]), problem
