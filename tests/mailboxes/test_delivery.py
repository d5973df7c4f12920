import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace

import pytest
import trustme

from apps.jobs.outcomes import Failed, Retry, Setback, Unknown, sentence
from apps.mailboxes.delivery import deliver
from apps.mailboxes.faults import Fault
from apps.mailboxes.managing import add_mailbox, add_sandbox, remove_mailbox
from apps.mailboxes.models import SandboxMail
from apps.mailboxes.servers import Server
from apps.mailboxes.wire import new_message, to_bytes
from tests.cast import actor
from tests.smtp import DROP, HOST, STALL, authority

TO = "client@example.test"


def send(mailbox, text="Hello"):
    deliver(mailbox, new_message(mailbox, TO, "News", text), TO)


def setback(mailbox):
    with pytest.raises(Setback) as caught:
        send(mailbox)
    return type(caught.value), caught.value.code, caught.value.detail


def mailbox_on(cast, server, **changes):
    return add_mailbox(actor(cast.admin), address="hello@acme.example", server=replace(server, **changes))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("apps.mailboxes.smtp.EXCHANGE_SECONDS", 1)


@contextmanager
def endless_server(chunk, pause):
    over = threading.Event()

    def talk():
        with suppress(OSError), listener.accept()[0] as client:
            while not over.wait(pause):
                client.sendall(chunk)

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=talk, daemon=True).start()
        yield Server(HOST, listener.getsockname()[1], "none")
        over.set()


@pytest.mark.parametrize("security", ["none", "starttls", "tls"])
def test_a_mail_reaches_the_server_once(acme, smtp_servers, security):
    server = smtp_servers(security, username="hello", password="secret")
    send(server.add_mailbox(acme.admin), "Déjà vu\n.\n..two dots\nend")
    [mail] = server.received
    assert (mail.sender, mail.recipients, mail.encrypted) == ("hello@acme.example", [TO], security != "none")
    assert mail.raw.isascii()
    assert mail.message.get_content().splitlines() == ["Déjà vu", ".", "..two dots", "end"]


@pytest.mark.parametrize("without", ["PLAIN", "LOGIN"])
def test_credentials_may_hold_accents(acme, smtp_servers, without):
    server = smtp_servers("starttls", username="élise", password="clé à 5 €", without_mechanisms=[without])
    send(server.add_mailbox(acme.admin))
    assert server.sign_ins == [("élise", "clé à 5 €")]


def test_a_wrong_password_fails_for_good_and_keeps_only_the_status(acme, smtp):
    assert setback(mailbox_on(acme, smtp.settings, password="wrong")) == (Failed, Fault.BAD_CREDENTIALS, "535 5.7.8")


def test_a_server_that_takes_no_password_gets_no_mail(acme, smtp_servers):
    server = smtp_servers(username="hello", password="secret", without_mechanisms=["PLAIN", "LOGIN"])
    assert setback(server.add_mailbox(acme.admin)) == (Failed, Fault.NO_SIGN_IN, "")


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize("flaw", ["unknown authority", "other name"])
def test_a_bad_certificate_gets_no_password(acme, smtp_servers, security, flaw):
    certificate = authority().issue_cert("other.test") if flaw == "other name" else trustme.CA().issue_cert(HOST)
    server = smtp_servers(security, username="hello", password="secret", certificate=certificate)
    assert setback(server.add_mailbox(acme.admin))[:2] == (Failed, Fault.BAD_CERTIFICATE)
    assert server.sign_ins == []


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_encryption_is_never_dropped_silently(acme, smtp_servers, security):
    server = smtp_servers("none", username="hello", password="secret")
    assert setback(mailbox_on(acme, server.settings, security=security))[:2] == (Failed, Fault.NO_ENCRYPTION)
    assert server.sign_ins == server.received == []


@pytest.mark.parametrize(
    ("step", "fault", "kind", "code"),
    [
        ("MAIL", "550 Not yours", Failed, Fault.SENDER_REFUSED),
        ("RCPT", "550 No such user", Failed, Fault.RECIPIENT_REFUSED),
        ("RCPT", "450 Greylisted", Retry, Fault.DEFERRED),
        ("RCPT", DROP, Retry, Fault.INTERRUPTED),
        ("DATA", "554 No", Failed, Fault.MAIL_REFUSED),
        ("DATA", DROP, Retry, Fault.INTERRUPTED),
        ("DATA", STALL, Retry, Fault.INTERRUPTED),
        ("END", "451 Disk full", Retry, Fault.DEFERRED),
        ("END", "554 Spam", Failed, Fault.MAIL_REFUSED),
        ("END", "354 What?", Unknown, Fault.UNCONFIRMED),
        ("END", DROP, Unknown, Fault.UNCONFIRMED),
        ("END", STALL, Unknown, Fault.UNCONFIRMED),
    ],
)
def test_each_setback_says_whether_the_mail_may_have_left(acme, smtp, request, step, fault, kind, code):
    if fault == STALL:
        request.getfixturevalue("impatient")
    smtp.faults[step] = fault
    assert setback(smtp.add_mailbox(acme.admin)) == (kind, code, "" if fault in (DROP, STALL) else fault)
    assert kind is Unknown or smtp.received == []


def test_an_overlong_last_reply_is_not_taken_for_a_refusal(acme, smtp):
    smtp.faults["END"] = "250 " + "x" * 9000
    assert setback(smtp.add_mailbox(acme.admin))[0] is Unknown


@pytest.mark.parametrize("fault", [DROP, STALL, "500 No"])
def test_a_failed_goodbye_is_still_a_success(acme, smtp, fault):
    smtp.faults["QUIT"] = fault
    send(smtp.add_mailbox(acme.admin))
    assert len(smtp.received) == 1


def test_a_reply_is_kept_short_printable_and_without_the_password(acme, smtp):
    smtp.faults["RCPT"] = f"550 {smtp.password}\0" + "x" * 2000
    detail = setback(smtp.add_mailbox(acme.admin))[2]
    assert detail == "550 … " + "x" * 294


def test_a_dead_server_is_tried_again(acme, smtp):
    mailbox = smtp.add_mailbox(acme.admin)
    smtp.stop()
    assert setback(mailbox)[:2] == (Retry, Fault.UNREACHABLE)


@pytest.mark.parametrize(("chunk", "pause"), [(b"2", 0.1), (b"220-more\r\n" * 100, 0)], ids=["drip", "flood"])
def test_a_server_that_never_finishes_is_cut_off(acme, smtp_servers, impatient, chunk, pause):
    with endless_server(chunk, pause) as server:
        assert setback(mailbox_on(acme, server))[:2] == (Retry, Fault.INTERRUPTED)


def test_the_address_is_checked_again_on_every_connection(acme, smtp, settings):
    mailbox = smtp.add_mailbox(acme.admin)
    settings.ALLOWED_NETWORKS = []
    assert setback(mailbox) == (Failed, Fault.FORBIDDEN_ADDRESS, "")
    assert smtp.connections == 0


def test_an_unencrypted_server_must_still_be_on_an_allowed_network(acme, smtp_servers, settings, monkeypatch):
    server = smtp_servers("none")
    mailbox = server.add_mailbox(acme.admin)
    settings.ALLOWED_NETWORKS = []
    monkeypatch.setattr("apps.core.network.is_public", lambda address: True)
    assert setback(mailbox) == (Failed, Fault.ENCRYPTION_REQUIRED, "")
    assert server.connections == 0


def test_a_mailbox_removed_since_it_was_loaded_sends_nothing(acme, smtp):
    mailbox = smtp.add_mailbox(acme.admin)
    remove_mailbox(actor(acme.admin), mailbox.id)
    assert setback(mailbox) == (Failed, Fault.MAILBOX_REMOVED, "")
    assert smtp.connections == 0


def test_the_sandbox_keeps_the_bytes_that_would_have_left(acme):
    mailbox = add_sandbox(actor(acme.admin))
    message = new_message(mailbox, TO, "Été", "Hello")
    deliver(mailbox, message, TO)
    mail = SandboxMail.objects.get()
    assert (mail.recipient, mail.subject, bytes(mail.raw)) == (TO, "Été", to_bytes(message))


def test_every_fault_has_a_sentence():
    assert [fault for fault in Fault if sentence(fault) == fault] == []
