"""Real processes on a real database file or server, released together."""

import json

from apps.accounts.models import FREE_GUESSES

PRELUDE = """
import collections, json, multiprocessing
from django.db import connections
from apps.accounts import companies, enrolment, first_run, invitations, members, sample_sign_in, second_factor
from apps.accounts.models import Authenticator, totp
from apps.core.refusal import Refusal
from apps.tenancy.actor import Actor
from apps.tenancy.models import Company, User

def race(calls):
    connections.close_all()
    fork = multiprocessing.get_context("fork")
    barrier, outcomes = fork.Barrier(len(calls)), fork.SimpleQueue()
    def run(call):
        try:
            User.objects.exists()
            barrier.wait(60)
            call()
            outcomes.put("done")
        except Exception as error:
            outcomes.put(error.code.value if isinstance(error, Refusal) else repr(error))
    for call in calls:
        fork.Process(target=run, args=[call]).start()
    return collections.Counter(outcomes.get() for call in calls)

def admin_of(company, email):
    return members.add_member(Actor(company.id), User.objects.create_user(email), "admin")

def token(link):
    return link.split("/")[-2]

company = companies.create_company("Acme", is_sample=True)
admin = admin_of(company, "admin@acme.example")
user, seen = admin.user, {}
"""

RACES = """
secret = second_factor.new_secret()
recovery = enrolment.enrol(user, secret, f"{totp(secret).token():06}")
code = second_factor.current_code(user)
seen["code"] = race([lambda: second_factor.verify(user, code)] * 5)
Authenticator.objects.update(failures=0)
seen["recovery code"] = race([lambda: second_factor.verify(user, recovery[0])] * 5)
Authenticator.objects.update(failures=0)
seen["guesses"] = race([lambda: second_factor.verify(user, "wrong")] * 12)

sign_in = token(sample_sign_in.sign_in_link(admin))
seen["sample link"] = race([lambda: sample_sign_in.use_link(sign_in)] * 5)

invited = token(invitations.invite(Actor(company.id, admin.id), "new@acme.example", "user", [])[1])
seen["invitation"] = race([lambda: invitations.accept(invited, User(email="new@acme.example"), ip="")] * 5)

set_up = token(first_run.set_up_link())
seen["set-up"] = race([
    lambda n=n: first_run.set_up(set_up, User(email=f"{n}@atelier.example"), "A", time_zone="UTC", language="en", ip="")
    for n in range(5)
])

admins = [admin, *(admin_of(company, f"admin{n}@acme.example") for n in range(4))]
seen["admins leaving"] = race([
    lambda leaving=leaving: members.remove_member(Actor(company.id, leaving.id), leaving.id) for leaving in admins
])
print(json.dumps(seen))
"""


def test_each_single_use_thing_has_one_winner_and_each_wrong_guess_counts(make_instance):
    assert json.loads(make_instance().python(PRELUDE + RACES)) == {
        "code": {"done": 1, "second_factor_wrong": 4},
        "recovery code": {"done": 1, "second_factor_wrong": 4},
        "guesses": {"second_factor_wrong": FREE_GUESSES, "rate_limited": 12 - FREE_GUESSES},
        "sample link": {"done": 1, "not_found": 4},
        "invitation": {"done": 1, "not_found": 4},
        "set-up": {"done": 1, "not_found": 4},
        "admins leaving": {"done": 4, "conflict": 1},
    }
