from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from apps.mailboxes.models import Mailbox
from apps.mailboxes.wire import new_message, to_bytes

MAILBOX = Mailbox(address="hello@acme.example", name="Acme")


def received(message):
    raw = to_bytes(message)
    assert raw.isascii()
    assert all(len(line) <= 998 and b"\n" not in line and b"\r" not in line for line in raw.split(b"\r\n"))
    return message_from_bytes(raw, policy=policy.default)


@settings(deadline=None, database=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" "), max_size=200).map(str.strip))
@example("Réunion d'équipe à Noël : préparez vos idées, vos dés et vos clés " * 3 + "!")
@example("=?utf-8?q?Hi=0D=0ABcc:_x@example.test?=")
@example("x" * 998)
def test_a_subject_arrives_as_it_was_written(subject):
    mail = received(new_message(MAILBOX, "a@example.test", subject, "Hello"))
    assert mail["Subject"] == subject
    assert "Bcc" not in mail


@pytest.mark.parametrize("text", ["é" * 5000, "x" * 5000, "From here\n.\nend ", "日本語\nのテキスト"], ids=len)
def test_a_text_arrives_as_it_was_written(text):
    mail = received(new_message(MAILBOX, "a@example.test", "Hi", text))
    assert mail.get_content().splitlines() == text.splitlines()


@pytest.mark.parametrize("name", ['Acme, "the best" <boss@other.test>', "Société Générale d'Été, service après-vente"])
def test_a_display_name_never_adds_a_sender(name):
    mail = received(new_message(Mailbox(address="hello@acme.example", name=name), "a@example.test", "Hi", "Hello"))
    assert [(one.display_name, one.addr_spec) for one in mail["From"].addresses] == [(name, "hello@acme.example")]


def test_long_technical_headers_are_left_whole():
    message = new_message(MAILBOX, "a@example.test", "Hi", "Hello")
    message["List-Unsubscribe"] = link = f"<https://gardefou.example/{'x' * 200}>"
    assert f"List-Unsubscribe: {link}\r\n".encode() in to_bytes(message)


def test_an_eight_bit_message_travels_in_seven():
    message = EmailMessage()
    message.set_content("Déjà vu", cte="8bit")
    assert received(message).get_content().strip() == "Déjà vu"
