import re
from hashlib import sha256
from html import unescape
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from django.conf import settings
from django.core import mail
from django.urls import reverse
from django.utils import translation

from apps.console.views.warnings import warning_url
from apps.grants.models import Acceptance
from apps.mail.sending import ai_mention
from apps.tenancy.models import User
from tests.cast import connect, signed_in
from tests.second_factor import enrol, fresh_code

API_TEXT = re.compile(r"ask_approval: true|Authorization: Bearer|smtp[\w+]*://\S*")
BAD_PUNCTUATION = re.compile(r"""['"“”]|«(?!\xa0)|(?<!\xa0)[»:;!?]""")


@pytest.fixture(autouse=True)
def _restore_the_language():
    with translation.override("en"):
        yield


def speaks_french(member):
    User.objects.filter(pk=member.user_id).update(language="fr")


def test_a_french_admin_accepts_a_french_warning_that_is_stored_as_shown(acme):
    speaks_french(acme.admin)
    enrol(acme.admin.user)
    client, url = signed_in(acme.admin), warning_url({"mail": {"send.mode": "alone"}})
    page = client.get(url)
    consent = {"ticked": "on", "typed_name": "Admin", "code": fresh_code(acme.admin.user)}
    client.post(url, consent | {"seal": page.context["form"]["seal"].value()})

    acceptance = Acceptance.objects.get()
    assert acceptance.language == "fr"
    assert acceptance.text.startswith("Vous allez élargir ce qu’une IA peut faire au nom de la société Acme.")
    assert "sans qu’aucune personne ne clique, jusqu’à 200 e-mails par jour" in acceptance.text
    assert acceptance.text_sha256 == sha256(acceptance.text.encode()).hexdigest()
    for line in acceptance.text.splitlines():
        assert line.removeprefix("- ") in unescape(page.text)


@pytest.mark.parametrize("door", ["rest", "mcp"])
def test_the_ai_of_a_french_member_is_refused_in_french_with_the_same_code(acme, door):
    speaks_french(acme.developer)
    french, english = (
        getattr(connect(acme, member, scopes=[]), door)("mail_list_messages") for member in (acme.developer, acme.user)
    )
    assert french["message"].startswith("Cette connexion n’a pas l’autorisation mail:read.")
    assert english["message"].startswith("This connection lacks the scope mail:read.")
    assert french["code"] == english["code"] == "scope_missing"


def test_a_french_user_is_invited_in_french_by_an_english_admin(acme, outsider):
    speaks_french(outsider.user)
    signed_in(acme.admin).post(reverse("invite"), {"email": outsider.user.user.email, "role": "developer"})
    (invitation,) = mail.outbox
    assert invitation.subject == "Rejoignez Acme sur Gardefou"
    assert "avec le rôle Développeur" in invitation.body
    assert "Accepter l’invitation" in invitation.alternatives[0].content


def test_the_french_ai_mention_has_the_required_words():
    assert "écrit par une intelligence artificielle" in ai_mention("fr")


def test_the_catalogue_follows_french_punctuation():
    with Path(settings.LOCALE_PATHS[0], "fr/LC_MESSAGES/django.po").open("rb") as file:
        messages = [message for message in read_po(file) if message.id and message.context != "date format"]
    texts = [text for each in messages for text in (each.string if each.pluralizable else [each.string])]
    assert texts
    assert [text for text in texts if BAD_PUNCTUATION.search(API_TEXT.sub("", text))] == []
