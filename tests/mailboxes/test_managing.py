from dataclasses import replace

import pytest
from django.db import connection

from apps.core.refusal import Code, Refusal
from apps.journal.models import Entry
from apps.mailboxes import managing
from apps.mailboxes.models import Mailbox
from apps.mailboxes.senders import sender
from apps.mailboxes.servers import Server, from_url
from tests.cast import actor

pytestmark = pytest.mark.usefixtures("made_up_dns")

SERVER = Server("public.test", 587, "starttls", "hello", "mailbox secret")


def add(cast, address="hello@acme.example", name="", **changes):
    return managing.add_mailbox(actor(cast.admin), address=address, name=name, server=replace(SERVER, **changes))


def change(cast, mailbox, **changes):
    server = replace(SERVER, **changes)
    managing.change_mailbox(actor(cast.admin), mailbox.id, address=mailbox.address, name="New", server=server)
    return Mailbox.objects.get(pk=mailbox.pk)


def refusal(function, *args, **kwargs):
    with pytest.raises(Refusal) as caught:
        function(*args, **kwargs)
    return caught.value


def test_without_a_mailbox_the_refusal_says_who_can_add_one(acme):
    refused = refusal(sender, None)
    assert refused.code is Code.NOT_CONFIGURED
    assert "Admin" in refused.message


def test_the_sender_is_the_default_or_the_named_one_in_one_query(acme, django_assert_num_queries):
    first, second = add(acme), add(acme, "sales@acme.example")
    with django_assert_num_queries(2):
        assert (sender(None), sender("Sales@acme.example")) == (first, second)
    assert "hello@acme.example, sales@acme.example" in refusal(sender, "boss@acme.example").message
    managing.make_default(actor(acme.admin), second.id)
    assert sender(None) == second


def test_removal_wipes_the_password_frees_the_address_and_passes_the_default_to_a_real_mailbox(acme):
    first = add(acme)
    managing.add_sandbox(actor(acme.admin))
    second = add(acme, "sales@acme.example")
    managing.remove_mailbox(actor(acme.admin), first.id)
    assert Mailbox.objects.get(pk=first.pk).password == ""
    assert Mailbox.objects.get(is_default=True) == second
    assert add(acme) == sender("hello@acme.example")


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"address": "nobody"}, "address"),
        ({"address": "TAKEN@acme.example"}, "address"),
        ({"name": "Acme\nBcc: x"}, "name"),
        ({"name": "=?utf-8?q?Bank?="}, "name"),
        ({"name": "x" * 101}, "name"),
        ({"host": "private.test"}, "host"),
        ({"host": "missing.test"}, "host"),
        ({"host": "smtp://public.test"}, "host"),
        ({"host": "public.test\0"}, "host"),
        ({"port": 0}, "port"),
        ({"port": 65536}, "port"),
        ({"security": "none"}, "security"),
        ({"security": "maybe"}, "security"),
        ({"username": ""}, "username"),
        ({"password": ""}, "password"),
        ({"password": "a\0b"}, "password"),
    ],
)
def test_bad_settings_are_refused_at_their_field(acme, changes, field):
    add(acme, "taken@acme.example")
    assert refusal(add, acme, **changes).details == {"field": field}
    assert Mailbox.objects.count() == 1


def test_a_change_cannot_move_to_a_private_server(acme):
    assert refusal(change, acme, add(acme), host="private.test").details == {"field": "host"}


@pytest.mark.parametrize("moved", [{"host": "other.test"}, {"port": 25}, {"username": "boss"}, {"security": "tls"}])
def test_the_stored_password_never_follows_a_change_of_server(acme, moved):
    mailbox = add(acme)
    assert refusal(change, acme, mailbox, password="", **moved).details == {"field": "password"}
    assert change(acme, mailbox, password="typed again", **moved).password == "typed again"


def test_renaming_keeps_the_password(acme):
    changed = change(acme, add(acme), password="")
    assert (changed.name, changed.password) == ("New", SERVER.password)


def test_a_sandbox_never_gets_a_server(acme):
    assert refusal(change, acme, managing.add_sandbox(actor(acme.admin))).details == {"field": "host"}


def test_changes_are_journaled_and_the_password_is_nowhere_in_clear(acme):
    mailbox = change(acme, add(acme))
    with connection.cursor() as cursor:
        cursor.execute("SELECT password FROM mailboxes_mailbox")
        assert SERVER.password not in cursor.fetchone()[0]
    managing.remove_mailbox(actor(acme.admin), mailbox.id)
    entries = list(Entry.objects.order_by("seq").values())
    assert [entry["event"] for entry in entries] == ["mailbox_added", "mailbox_changed", "mailbox_removed"]
    assert SERVER.password not in f"{entries}{SERVER}"


def test_only_an_admin_in_person_manages_mailboxes(acme):
    mailbox = add(acme)
    for who in (actor(acme.developer), replace(actor(acme.admin), connection_id="con_1")):
        refused = [
            refusal(managing.add_mailbox, who, address="a@acme.example", server=replace(SERVER, host="missing.test")),
            refusal(managing.add_sandbox, who),
            refusal(managing.change_mailbox, who, mailbox.id, address="a@acme.example", name=""),
            refusal(managing.make_default, who, mailbox.id),
            refusal(managing.remove_mailbox, who, mailbox.id),
        ]
        assert {one.code for one in refused} == {Code.FORBIDDEN}


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("smtp://office.test:2525", Server("office.test", 2525, "none")),
        ("smtp://public.test", Server("public.test", 587, "starttls")),
        ("smtp+tls://office.test", Server("office.test", 587, "starttls")),
        ("smtps://a%40b.example:p%2F@Public.test", Server("public.test", 465, "tls", "a@b.example", "p/")),
    ],
)
def test_a_url_is_unencrypted_only_on_an_allowed_network(url, server):
    assert from_url(url) == server


@pytest.mark.parametrize("url", ["", "http://public.test", "smtp://", "smtp://u:hush@public.test:x", "smtp://[x"])
def test_a_malformed_url_is_refused_without_being_quoted(url):
    assert "hush" not in refusal(from_url, url).message


@pytest.mark.parametrize(("user", "address"), [("me", "demo@acme.example"), ("me%40b.example", "me@b.example")])
def test_a_url_sends_as_its_user_when_that_is_an_address(acme, user, address):
    url = f"smtp://{user}:secret@public.test"
    assert managing.add_from_url(actor(acme.admin), url, address="demo@acme.example").address == address
