"""After real use, nothing that the instance keeps or prints holds a credential."""

import base64
import json
import os
import pickle
import re
import subprocess
import zlib
from contextlib import contextmanager
from pathlib import Path

import redis
from django.contrib.sessions.models import Session

from apps.accounts.models import totp
from apps.mailboxes.models import Mailbox
from tests.ai import MAIL, Ai
from tests.cast import PASSWORD
from tests.instance import POSTGRES_URL, wait_until
from tests.races.company import DOORS, outcome
from tests.races.starting_line import writers_blocked
from tests.smtp import HOST, SmtpServer

WRONG_PASSWORD = "a password for another site"
NEW_PASSWORD = "eleven herons on a slate roof"
MAILBOX_PASSWORD = "the password of the mailbox"
WRONG_MAILBOX_PASSWORD = "the mailbox password of last year"
KEY = r"gf_[0-9a-f]{12}_[0-9a-f]{56}"


def test_no_credential_is_in_the_database_the_cache_the_broker_or_the_log(company):
    admin = company.visitor()
    second_factors = sign_in_and_enrol(company, admin)
    old, ai = create_and_rotate_a_key(admin)
    with SmtpServer(username="hello", password=MAILBOX_PASSWORD) as smtp:
        add_a_mailbox(company, admin, smtp)
        make_bad_calls(company, old, ai)
        sender = company.connect(alone=True)
        # The worker deletes a wake-up call as soon as it reads it.
        with job_worker_paused(company.instance):
            company.send(sender, from_address="shop@acme.example")
            # On Redis, its pending read still takes one message.
            company.instance.python(f"from apps.jobs.queue import wake; wake({company.id!r}, 'mail')")
            broker = broker_messages(company.instance)
        company.delivered()
        assert smtp.received[-1].recipients == MAIL["to"]

    # With each place goes something that it is known to hold, which shows that it was read and decoded.
    places = {
        "database": (database_dump(company.instance), ai.key.rpartition("_")[0]),
        "sessions": (company.backstage(decoded_sessions), company.id),
        "cache": (cache_entries(company.instance), pickle.PROTO),
        "broker": (broker, company.id),
        "log": (company.instance.log.encode(), "Gardefou is running"),
    }
    keys = [each.key.rpartition("_")[2][:-8] for each in (old, ai, sender)]
    passwords = [PASSWORD, WRONG_PASSWORD, NEW_PASSWORD, MAILBOX_PASSWORD, WRONG_MAILBOX_PASSWORD]
    for place, (content, known) in places.items():
        assert spellings(known)[0] in content, place
        secrets = (*keys, *passwords, *second_factors)
        assert [each for each in secrets if any(spelling in content for spelling in spellings(each))] == [], place


def sign_in_and_enrol(company, admin):
    """Returns the authenticator's secret and the recovery codes, in each form that the product handles."""
    email = company.cast.admin.user.email
    admin.give_password(email, WRONG_PASSWORD)
    admin.give_password(PASSWORD, email)
    assert not admin.is_signed_in
    admin.give_password(email, PASSWORD)
    admin.submit("/accounts/password/change/", oldpassword=PASSWORD, password1=NEW_PASSWORD, password2=NEW_PASSWORD)

    page = admin.get("/accounts/second-factor/")
    secret = re.search(r">\s*([A-Z2-7]{32})\s*<", page.text)[1]
    page = admin.submit(page, code=f"{totp(secret).token():06}")
    codes = set(re.findall(r">\s*(\w{4}-\w{4}-\w{4})\s*<", page.text))
    assert len(codes) == 10

    elsewhere = company.visitor()
    elsewhere.submit(elsewhere.give_password(email, NEW_PASSWORD), code=min(codes))
    assert elsewhere.is_signed_in
    # Left at the second step, with a sign-in half done in its session.
    assert company.visitor().give_password(email, NEW_PASSWORD).url.path == "/accounts/login/code/"
    return [secret, base64.b32decode(secret), *codes, *(code.replace("-", "") for code in codes)]


def create_and_rotate_a_key(admin):
    page = admin.submit("/connections/new/", name="Assistant", last_day="")
    connection_id = re.search(r"/connections/(con\w+)/", page.text)[1]
    old = re.search(KEY, page.text)[0]
    page = admin.submit(f"/connections/{connection_id}/rotate/", key_id=old.rpartition("_")[0])
    return Ai(connection_id, old), Ai(connection_id, re.search(KEY, page.text)[0])


def add_a_mailbox(company, admin, smtp):
    server = {"host": HOST, "port": smtp.port, "security": "none", "username": "hello"}
    admin.submit("/mailboxes/add/", address="shop@acme.example", password=WRONG_MAILBOX_PASSWORD, **server)
    [mailbox] = company.rows(Mailbox, address="shop@acme.example")
    token = {"csrfmiddlewaretoken": admin.cookies["csrftoken"]}
    admin.post(f"/mailboxes/{mailbox.id}/test/", data=token)
    admin.submit(f"/mailboxes/{mailbox.id}/", password=MAILBOX_PASSWORD)
    admin.post(f"/mailboxes/{mailbox.id}/test/", data=token)
    assert {password for _name, password in smtp.sign_ins} == {WRONG_MAILBOX_PASSWORD, MAILBOX_PASSWORD}


def make_bad_calls(company, old, ai):
    for door in DOORS:
        assert outcome(company.call(old, "mail_list_messages", {}, door)) == "unauthenticated"
        company.calls_to_journal -= 1  # A replaced key belongs to no company.
        assert outcome(company.call(ai, "mail_send_message", MAIL, door)) == "scope_missing"
        assert outcome(company.call(ai, "mail_list_messages", {"api_key": ai.key}, door)) == "invalid_arguments"
    script = company.visitor()
    assert script.get("/api/v1/mail/messages", params={"key": ai.key}).status_code == 401
    assert script.post("/mcp", content="{", headers={"Authorization": ai.key}).status_code == 401
    assert script.post("/accounts/login/", data={"password": NEW_PASSWORD}).status_code == 403


def spellings(secret):
    raw = secret if isinstance(secret, bytes) else secret.encode()
    return [raw, raw.hex().encode(), base64.b64encode(raw)[:-4]]


@contextmanager
def job_worker_paused(instance):
    worker = instance.job_worker()
    with writers_blocked(instance):  # so that it is not paused with a lock in hand
        worker.suspend()
        wait_until(lambda: worker.status() == "stopped")
    try:
        yield
    finally:
        worker.resume()


def database_dump(instance):
    if POSTGRES_URL:
        return subprocess.check_output(["pg_dump", instance.env["DATABASE_URL"]])
    return Path(instance.database).read_bytes() + Path(f"{instance.database}-wal").read_bytes()


def decoded_sessions():
    return repr([session.get_decoded() for session in Session.objects.all()]).encode()


def cache_entries(instance):
    """Pickles. A file holds its expiry, then its value compressed."""
    if os.environ.get("REDIS_URL"):
        return b"".join(redis_values(instance, "string", lambda server, key: [key, server.get(key) or b""]))
    files = [path.read_bytes() for path in (instance.data_dir / "cache").glob("*.djcache")]
    return b"".join(zlib.decompress(content[content.index(b".x\x9c") + 1 :]) for content in files)


def broker_messages(instance):
    if os.environ.get("REDIS_URL"):
        messages = redis_values(instance, "list", lambda server, key: server.lrange(key, 0, -1))
    else:
        messages = [path.read_bytes() for path in (instance.data_dir / "broker").glob("*.msg")]
    return b"".join(message + base64.b64decode(json.loads(message)["body"]) for message in messages)


def redis_values(instance, kind, read):
    with redis.Redis.from_url(os.environ["REDIS_URL"]) as server:
        keys = server.scan_iter(f"gardefou:{instance.database}:*", _type=kind)
        return [value for key in keys for value in read(server, key)]
