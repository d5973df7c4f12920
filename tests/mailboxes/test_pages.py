import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.mailboxes.delivery import deliver
from apps.mailboxes.managing import add_sandbox, change_mailbox
from apps.mailboxes.models import Mailbox, SandboxMail
from apps.mailboxes.senders import mailboxes
from apps.mailboxes.trial import try_mailbox
from apps.mailboxes.wire import new_message
from tests.cast import actor, signed_in
from tests.smtp import DROP


def url(name, *args):
    return reverse(f"mailboxes:{name}", args=args)


def typed(smtp, **changes):
    server = {"host": smtp.settings.host, "port": smtp.port, "security": smtp.security, "username": smtp.username}
    return {"address": "hello@acme.example", "name": "Acme", "password": smtp.password} | server | changes


def keep(sandbox, subject="News", text="Hello"):
    message = new_message(sandbox, "client@example.test", subject, text)
    message["AI-Disclosure"] = "mode=machine-generated"
    deliver(sandbox, message, "client@example.test")
    return SandboxMail.objects.latest("id")


@pytest.fixture
def admin(acme):
    return signed_in(acme.admin)


@pytest.fixture
def sandbox(acme):
    return add_sandbox(actor(acme.admin))


def test_an_admin_adds_tests_changes_and_removes_a_mailbox(admin, smtp):
    assert "No mailbox yet" in admin.get(url("list")).text
    assert "Not tested yet" in admin.post(url("add"), typed(smtp), follow=True).text
    mailbox = Mailbox.objects.get()
    assert "Passed" in admin.post(url("test", mailbox.id), follow=True).text
    assert [mail.recipients for mail in smtp.received] == [["hello@acme.example"]]
    assert smtp.password not in admin.get(url("change", mailbox.id)).text
    changed = admin.post(url("change", mailbox.id), typed(smtp, name="Renamed", password=""), follow=True).text
    assert "Renamed" in changed
    assert "Not tested yet" in changed
    assert "your only mailbox" in admin.get(url("remove", mailbox.id)).text
    assert "No mailbox yet" in admin.post(url("remove", mailbox.id), follow=True).text


@pytest.mark.parametrize(
    ("step", "fault", "told"),
    [("RCPT", "550 <b>No</b>", "550 &lt;b&gt;No"), ("END", DROP, "It may have left")],
)
def test_a_failed_test_tells_what_happened(acme, admin, smtp, step, fault, told):
    smtp.faults[step] = fault
    shown = admin.post(url("test", smtp.add_mailbox(acme.admin).id), follow=True).text
    assert told in shown
    assert ("was not sent" in shown) is (fault != DROP)


def test_a_result_is_not_kept_for_settings_changed_during_the_test(acme, sandbox, monkeypatch):
    def change_meanwhile(*_):
        change_mailbox(actor(acme.admin), sandbox.id, address="new@acme.example", name="")

    monkeypatch.setattr("apps.mailboxes.trial.deliver", change_meanwhile)
    try_mailbox(actor(acme.admin), sandbox.id)
    assert Mailbox.objects.get().tested_at is None


@pytest.mark.parametrize(
    "bad", [{"address": "a\0"}, {"host": "x" * 100_000}, {"port": "9" * 30}, {"port": "x"}, {"security": "x"}]
)
def test_a_refused_form_keeps_all_but_the_password(admin, smtp, bad):
    response = admin.post(url("add"), typed(smtp, **bad))
    assert list(response.context["form"].errors) == list(bad)
    assert 'value="Acme"' in response.text
    assert smtp.password not in response.text


def test_a_private_server_is_refused_on_the_form(admin, smtp, settings):
    settings.ALLOWED_NETWORKS = []
    assert "on a private network" in admin.post(url("add"), typed(smtp)).context["form"].errors["host"][0]


@pytest.mark.parametrize("role", ["developer", "user", "compliance"])
def test_only_an_admin_opens_the_mailbox_pages(acme, sandbox, role):
    client = signed_in(acme.member(role))
    pages = [url("list"), url("add"), url("change", sandbox.id), url("remove", sandbox.id)]
    buttons = [url("add-sandbox"), url("test", sandbox.id), url("make-default", sandbox.id)]
    assert {client.get(page).status_code for page in pages} == {403}
    assert {client.post(page).status_code for page in pages + buttons} == {403}


def test_another_company_finds_nothing(outsider, sandbox):
    client = signed_in(outsider.admin)
    for name in ("change", "remove", "test", "make-default"):
        assert client.post(url(name, sandbox.id)).status_code == 404
    assert client.get(url("sandbox-mail", keep(sandbox).id)).status_code == 404
    assert "client@example.test" not in client.get(url("sandbox")).text


def test_no_link_changes_anything(admin, sandbox):
    for page in (url("add-sandbox"), url("test", sandbox.id), url("remove", sandbox.id)):
        admin.get(page)
    assert list(mailboxes()) == [sandbox]
    assert not SandboxMail.objects.exists()


def test_the_sandbox_shows_a_mail_as_received_and_as_text(acme, sandbox):
    mail, client = keep(sandbox, "<i>Été</i>", "<script>Déjà</script>"), signed_in(acme.user)
    listed, shown = client.get(url("sandbox")).text, client.get(url("sandbox-mail", mail.id)).text
    for page in (listed, shown):
        assert "Nothing here left Gardefou" in page
        assert "&lt;i&gt;Été" in page
    assert "&lt;script&gt;Déjà" in shown
    assert "mode=machine-generated" in shown


def test_the_sandbox_is_for_those_who_work_in_mail(acme, sandbox):
    acme.user.products = ["lead"]
    acme.user.save()
    for member in (acme.user, acme.compliance):
        for page in (url("sandbox"), url("sandbox-mail", keep(sandbox).id)):
            assert signed_in(member).get(page).status_code == 403


@pytest.mark.parametrize("name", ["list", "sandbox"])
def test_queries_do_not_grow_with_rows(acme, admin, sandbox, smtp, name):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            admin.get(url(name))
        return len(captured)

    keep(sandbox)
    admin.get(url(name))
    few = queries()
    for number in range(5):
        keep(sandbox)
        smtp.add_mailbox(acme.admin, f"box{number}@acme.example")
    assert queries() == few
