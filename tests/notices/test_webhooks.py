import re
from ipaddress import ip_address

import pytest
import standardwebhooks
from django.db import connection
from django.urls import reverse

from apps.core import network
from apps.gate import deciding, stopping
from apps.jobs.models import Job
from apps.journal.models import Head
from apps.notices.models import Delivery, Notice, Webhook
from apps.notices.tasks import purge
from apps.notices.webhooks import delivering, managing
from tests.cast import actor, run_jobs, signed_in
from tests.console.daily import see
from tests.gate.support import entries, refused
from tests.notices.support import follow


def verified(secret, request):
    _method, _path, headers, body = request
    return standardwebhooks.Webhook(secret).verify(body, dict(headers))


def send_test(acme, webhook):
    managing.send_test(actor(acme.admin), webhook.id)
    run_jobs()
    return Delivery.objects.latest("id").job


def post(member, name, *args, **fields):
    return signed_in(member).post(reverse(f"webhooks:{name}", args=args), fields, follow=True)


def test_events_and_decisions_arrive_signed_with_no_personal_detail(ai, acme, webhook, site, clock):
    asked = ai.send()
    assert ai.send()["repeat"]
    deciding.reject(actor(acme.admin), asked["action_id"], "Too rude")
    stopping.stop(actor(acme.admin), "mail")
    follow(clock)
    payloads = [verified(webhook.secret, request) for request in site.received]
    assert [each["type"] for each in payloads] == ["action.waiting", "action.decided", "ai.stopped"]
    assert (payloads[1]["data"]["action_id"], payloads[1]["data"]["outcome"]) == (asked["action_id"], "reject")
    assert not re.search("@|rude|order|acme|203.0", str(payloads))


def test_a_new_webhook_hears_nothing_of_the_past(ai, acme, site, clock):
    ai.send()
    clock.shift(1)
    managing.add_webhook(actor(acme.admin), site.url)
    follow(clock)
    assert not site.received


def test_a_retry_keeps_its_id_and_a_failure_is_no_news(acme, webhook, site, clock, mailoutbox):
    site.says(b"", "503 Busy")
    send_test(acme, webhook)
    head = Head.objects.get().seq
    assert "HTTP 503" in see(acme.admin, "webhooks:log", webhook.id).text
    for _attempt in range(6):
        follow(clock, 1800)
    delivery = Delivery.objects.get()
    assert [headers["webhook-id"] for _, _, headers, _ in site.received] == [delivery.id] * 6
    assert (delivery.job.state, Head.objects.get().seq, mailoutbox) == ("failed", head, [])


def test_an_admin_adds_tests_rotates_and_removes_a_webhook(ai, acme, site, clock):
    (first,) = re.findall(r"whsec_[\w+/=]+", post(acme.admin, "add", url=f"{site.url}/t0ken").text)
    hook = Webhook.objects.get().id
    (second,) = re.findall(r"whsec_[\w+/=]+", post(acme.admin, "rotate", hook).text)
    with connection.cursor() as database:
        database.execute("SELECT * FROM notices_webhook")
        assert not re.search("whsec_|t0ken", str(database.fetchall()))
    assert "whsec_" not in post(acme.admin, "test", hook).text + see(acme.admin, "webhooks:list").text
    run_jobs()
    assert verified(first, site.received[0]) == verified(second, site.received[0])
    post(acme.admin, "test", hook)
    clock.shift(24 * 3600)
    run_jobs()
    assert verified(second, site.received[1])["type"] == "webhook.test"
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verified(first, site.received[1])
    post(acme.admin, "test", hook)
    post(acme.admin, "remove", hook)
    run_jobs()
    assert len(site.received) == 2
    told = entries(event__startswith="webhook_")
    assert [each.event[8:] for each in told] == ["added", "rotated", "tested", "tested", "tested", "removed"]
    assert "t0ken" not in str([each.facts for each in told])


def test_only_an_admin_of_the_company_reaches_a_webhook(acme, outsider, webhook):
    for name in ("log", "test", "rotate", "remove"):
        for member in (acme.developer, acme.user, acme.compliance):
            assert post(member, name, webhook.id).status_code == 403
        assert post(outsider.admin, name, webhook.id).status_code == 404


def test_a_private_address_is_refused_on_saving_and_at_each_delivery(acme, webhook, site, settings):
    settings.ALLOWED_NETWORKS = []
    assert "private network" in post(acme.admin, "add", url=site.url.replace("http", "https")).text
    job = send_test(acme, webhook)
    assert (job.state, job.code, site.received) == ("failed", "webhook_forbidden", [])


def test_outside_the_allowed_networks_only_https_is_saved(acme, monkeypatch):
    monkeypatch.setattr(network, "_look_up", lambda *_: [ip_address("203.0.113.9")])
    monkeypatch.setattr(network, "is_public", lambda _: True)
    with refused("invalid_arguments"):
        managing.add_webhook(actor(acme.admin), "http://hooks.example/")
    for number in range(managing.MOST_WEBHOOKS):
        managing.add_webhook(actor(acme.admin), f"https://hooks.example/{number}")
    with refused("conflict"):
        managing.add_webhook(actor(acme.admin), "https://hooks.example/more")


def test_a_malformed_address_is_refused(acme, site):
    host = site.url.removeprefix("http://")
    endings = ("/a b", "/é", "/\0", "0000", "/" + "a" * 2000)
    for url in (host, f"ftp://{host}", f"http://a:b@{host}", "http://[", "http:///", *(site.url + e for e in endings)):
        with refused("invalid_arguments"):
            managing.add_webhook(actor(acme.admin), url)


def test_a_redirect_is_not_followed(acme, webhook, site):
    site.says(b"", f"307 Moved\r\nLocation: {site.url}/elsewhere")
    job = send_test(acme, webhook)
    assert (job.state, job.code, len(site.received)) == ("failed", "webhook_redirect", 1)


def test_an_answer_without_end_is_cut_off(acme, webhook, site):
    site.never_ends(b"x" * 4096)
    assert send_test(acme, webhook).code == "webhook_endless"


def test_a_server_that_hangs_is_cut_off_and_tried_again(acme, webhook, site, monkeypatch):
    monkeypatch.setattr(delivering, "SECONDS", 0.2)
    site.never_ends(b"x", pause=0.05)
    job = send_test(acme, webhook)
    assert (job.state, job.code) == ("queued", "webhook_slow")


def test_deliveries_and_notices_are_forgotten_after_thirty_days(acme, webhook, clock):
    send_test(acme, webhook)
    clock.shift(30 * 24 * 3600 + 1)
    recent = send_test(acme, webhook)
    purge()
    assert (Job.objects.get(), Delivery.objects.get().job, Notice.objects.count()) == (recent, recent, 0)
