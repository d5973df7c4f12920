from datetime import timedelta
from io import StringIO

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.accounts import invitations
from apps.accounts.members import change_member, remove_member
from apps.accounts.memberships import memberships_of
from apps.accounts.models import Invitation
from apps.journal.events import Event
from apps.tenancy.models import Company, Member, User
from tests.accounts.support import NEW_PASSWORD, entries, is_signed_in, link_in
from tests.cast import actor, signed_in

NEWCOMER = {"name": "New Comer", "password": NEW_PASSWORD}


def invite_on_screen(acme, email="New@acme.example"):
    return signed_in(acme.admin).post(reverse("invite"), {"email": email, "role": "developer", "products": ["mail"]})


def invite(acme, email="new@acme.example"):
    return invitations.invite(actor(acme.admin), email, "user", [])


def test_a_newcomer_joins_once_with_the_role_and_products_they_were_given(acme, client):
    invite_on_screen(acme)
    link = link_in(mail.outbox[0].body)
    assert link.split("/")[-2] not in str(Invitation.objects.values().get())
    assert client.post(link, NEWCOMER | {"password": "password"}).context["form"].errors["password"]
    client.post(link, NEWCOMER | {"email": "other@acme.example", "role": "admin"})
    member = Member.objects.get(user__email="new@acme.example")
    assert (member.role, member.products, member.user.name) == ("developer", ["mail"], "New Comer")
    assert is_signed_in(client)
    assert [entry.member_id for entry in entries(acme.company, Event.MEMBER_JOINED)] == [member.id]
    assert Client().get(link).status_code == 404


def test_an_existing_user_joins_only_by_signing_in_as_the_invited_address(acme, outsider, client):
    _invitation, link = invite(acme, outsider.user.user.email)
    client.post(link, NEWCOMER)
    assert not is_signed_in(client)
    assert signed_in(outsider.admin).post(link).status_code == 403
    theirs = signed_in(outsider.user)
    assert theirs.get(link).status_code == 200
    assert len(memberships_of(outsider.user.user)) == 1
    theirs.post(link)
    assert theirs.get(reverse("profile")).wsgi_request.member.company == acme.company


def test_an_invitation_lasts_seven_days(acme, client, time_machine):
    _invitation, link = invite(acme)
    time_machine.move_to(timezone.now() + timedelta(days=7, minutes=-1))
    assert client.get(link).status_code == 200
    time_machine.shift(timedelta(minutes=1))
    assert client.post(link, NEWCOMER).status_code == 404


def test_a_withdrawn_or_replaced_invitation_is_dead(acme, client):
    _first, first_link = invite(acme)
    second, second_link = invite(acme)
    assert client.get(first_link).status_code == 404
    signed_in(acme.admin).post(reverse("withdraw-invitation", args=[second.id]))
    assert client.get(second_link).status_code == 404
    assert len(entries(acme.company, Event.INVITATION_WITHDRAWN)) == 2


def test_an_invitation_ends_for_good_when_its_sender_stops_being_an_admin(acme, client):
    _invitation, link = invite(acme)
    change_member(actor(acme.admin), acme.user.id, "admin", [])
    change_member(actor(acme.user), acme.admin.id, "developer", [])
    change_member(actor(acme.user), acme.admin.id, "admin", [])
    assert client.post(link, NEWCOMER).status_code == 404


def test_a_member_cannot_be_invited_but_a_former_one_can(acme):
    email = acme.user.user.email
    assert "already a member" in invite_on_screen(acme, email).text
    remove_member(actor(acme.admin), acme.user.id)
    signed_in(acme.user).post(invite(acme, email)[1])
    assert Member.objects.filter(user__email=email).count() == 2


def test_a_dead_mail_server_gives_the_link_to_copy(acme, client, dead_mail_server):
    page = invite_on_screen(acme)
    assert "could not be sent" in page.text
    assert client.get(link_in(page.text)).status_code == 200


def test_an_instance_without_a_mail_server_does_not_claim_to_have_sent(acme, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
    page = invite_on_screen(acme)
    assert "no mail server" in page.text
    assert "/accounts/invitation/" in page.text


def test_the_mail_is_in_the_recipients_language_and_keeps_names_as_text(acme, outsider):
    User.objects.filter(pk=outsider.user.user_id).update(language="fr")
    Company.objects.filter(pk=acme.company.id).update(name="<b>Acme</b> & 100%")
    invite_on_screen(acme, outsider.user.user.email)
    [message] = mail.outbox
    assert "<b>Acme</b> & 100%" in message.body
    assert '<html lang="fr">' in message.alternatives[0].content
    assert "<b>" not in message.alternatives[0].content


def test_the_operator_creates_a_company_whose_first_admin_is_led_to_enrol(db, client):
    printed = StringIO()
    call_command("company", "create", "--name", "Atelier", "--admin-email", "a@atelier.example", stdout=printed)
    link = link_in(printed.getvalue())
    assert link in mail.outbox[0].body
    assert client.post(link, NEWCOMER).url.startswith(reverse("second-factor"))
    [member] = memberships_of(User.objects.get(is_operator=False))
    assert (member.role, member.company.name) == ("admin", "Atelier")
    assert len(entries(member.company, Event.COMPANY_CREATED)) == 1


@pytest.mark.parametrize(
    "wrong", [("--admin-email", "nope"), ("--time-zone", "Paris"), ("--name", " "), ("--name", "x" * 151)]
)
def test_a_wrong_argument_creates_no_company(db, wrong):
    with pytest.raises(CommandError):
        call_command("company", "create", "--name", "Atelier", "--admin-email", "a@atelier.example", *wrong)
    assert not Company.objects.exists()
