"""A company with a row of every kind, made through the product's own functions wherever one exists."""

from dataclasses import dataclass, field
from string import Template

import pytest
from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.core import signing

from apps.accounts import enrolment, first_run, invitations, sample_sign_in, second_factor
from apps.accounts.models import totp
from apps.compliance.exports.background import start_export
from apps.compliance.exports.journal import JournalFilter
from apps.core.ids import new_id
from apps.gate import deciding, stopping
from apps.gate.models import Action
from apps.grants.changing import change_settings
from apps.grants.models import Acceptance, GrantRequest
from apps.grants.vocabulary import FIRST_CAPS, SENSITIVE
from apps.jobs.models import JobState
from apps.journal.models import Head
from apps.journal.sealing import sign_checkpoint
from apps.journal.writing import lock
from apps.mail.models import Message
from apps.mailboxes.managing import add_sandbox, change_mailbox
from apps.mailboxes.models import Mailbox, SandboxMail, Security
from apps.notices.mailing import post
from apps.notices.models import Cursor, Delivery, Notice, Topic, Webhook
from apps.notices.webhooks import managing as webhooks
from apps.notices.webhooks.signing import new_secret
from apps.oauth.models import Attachment
from apps.tenancy.models import Company
from apps.tenancy.scoping import within
from tests.ai import Ai
from tests.cast import PASSWORD, Cast, actor, connect, loosen, make_cast, run_jobs, signed_in
from tests.console.daily import end_job, first_job
from tests.oauth.support import App
from tests.second_factor import fresh_code


@dataclass
class Furnished:
    cast: Cast
    # The Developer's, with every scope, and `alone` at both levels.
    ai: Ai
    # Compliance's, for the evidence that a Developer may not read.
    auditor: Ai
    values: dict[str, str]
    sessions: dict[str, str] = field(default_factory=dict)
    forms: dict[str, dict | None] = field(default_factory=dict)

    def caller_of(self, operation):
        return self.auditor if operation.startswith("evidence_") else self.ai

    def fill(self, example, **swapped):
        if isinstance(example, dict):
            return {name: self.fill(value, **swapped) for name, value in example.items()}
        if isinstance(example, list):
            return [self.fill(value, **swapped) for value in example]
        try:
            return Template(example).substitute(self.values | swapped) if isinstance(example, str) else example
        except KeyError as missing:
            pytest.fail(f"Give {missing} a value in tests/generated/furnishing.py.", pytrace=False)


def furnish(name, calls=0):
    """Every text in it holds `name`. `calls` lengthens its journal."""
    cast = make_cast(name)
    with within(cast.company.id):
        values = _mailboxes(cast, name)
        ai = connect(cast, name=f"{name} assistant")
        alone = {
            product: {f"{effect}.mode": "alone" for effect in caps if effect in SENSITIVE}
            for product, caps in FIRST_CAPS.items()
        }
        loosen(cast.admin, alone | {ai.id: {f"{effect}.mode": "alone" for effect in SENSITIVE}})
        values |= _actions(cast, ai, name) | _grants(cast, ai, name) | _accounts(cast, name) | _oauth(cast, name)
        values |= _webhooks(cast, name)
        auditor = connect(cast, cast.compliance, name=f"{name} auditor")
        _notice_and_checkpoint(cast)
        for _call in range(calls):
            ai.mcp("whoami")
        values |= {"company_id": cast.company.id, "seq": str(Head.objects.get().seq), "last_id": new_id("msg")}
    sessions = {role: signed_in(cast.member(role)).session.session_key for role in ROLES}
    return Furnished(cast, ai, auditor, values | _codes(cast), sessions)


ROLES = ("admin", "developer", "user", "compliance")


def _mailboxes(cast, name):
    sandbox = add_sandbox(actor(cast.admin))
    change_mailbox(actor(cast.admin), sandbox.id, address=f"sandbox@{name}.example", name=name)
    real = Mailbox.objects.create(address=f"office@{name}.example", host="office.test", port=465, security=Security.TLS)
    return {"sandbox_id": sandbox.id, "mailbox_id": real.id, "address": real.address}


def _actions(cast, ai, name):
    def send(label, **more):
        return ai.send(to=[f"{label}@{name}.example"], subject=f"{name} {label}", text=name, **more)["action_id"]

    admin = actor(cast.admin)
    done = deciding.approve(admin, send("done", ask_approval=True))
    export = start_export(admin, "json", JournalFilter())
    run_jobs()
    values = {"message_id": Message.objects.get().id, "sandbox_mail_id": SandboxMail.objects.get().id}
    values["export_id"] = export.id
    for product in ("lead", "media"):
        copy = Action.objects.get(pk=done.id)
        copy.id, copy.product = new_id("act"), product
        copy.save(force_insert=True)
        values[f"{product}_action_id"] = copy.id
    values["unknown_action_id"] = send("unknown")
    job = first_job(values["unknown_action_id"])
    end_job(job, JobState.UNKNOWN)
    values["held_action_id"] = send("held")
    stopping.stop(admin, ai.id)
    stopping.resume(admin, ai.id, fresh_code(cast.admin.user))
    return values | {"job_id": job.id, "queued_action_id": send("queued"), "action_id": send("next", ask_approval=True)}


def _grants(cast, ai, name):
    stopped = connect(cast, cast.user, ["mail:read"], f"{name} script")
    stopping.stop(actor(cast.admin), stopped.id)
    change_settings(actor(cast.developer), {ai.id: {"delete.cap": 900}})
    return {
        "connection_id": ai.id,
        "stopped_id": stopped.id,
        "request_id": GrantRequest.objects.get(state=GrantRequest.State.OPEN).id,
        "acceptance_id": Acceptance.objects.latest("id").id,
    }


def _oauth(cast, name):
    app = App.registered(client_name=f"{name} app")
    tokens = app.connect(cast.admin)
    return {
        "oauth_client": app.client_id,
        "attached_id": Attachment.objects.get().connection_id,
        "refresh_token": tokens["refresh_token"],
        "oauth_code": app.code(cast.admin, form="reconnect"),
        "verifier": app.verifier,
    }


def _webhooks(cast, name):
    webhook = Webhook.objects.create(url=f"https://office.test/{name}", secret=new_secret())
    webhooks.send_test(actor(cast.admin), webhook.id)
    end_job(Delivery.objects.get().job, JobState.DONE)
    return {"webhook_id": webhook.id}


def _notice_and_checkpoint(cast):
    Cursor.objects.create(company_id=cast.company.id)
    with lock(cast.company.id):
        notice = post(Notice(member=cast.admin, topic=Topic.WAITING))
    end_job(notice.job, JobState.DONE)
    sign_checkpoint(cast.company.id)


def _accounts(cast, name):
    invitation, link = invitations.invite(actor(cast.admin), f"guest@{name}.example", "user", ["mail"])
    enrolment.renew_recovery_codes(cast.admin.user, fresh_code(cast.admin.user))
    return {
        "member_id": cast.developer.id,
        "user_email": cast.user.user.email,
        "password": PASSWORD,
        "invitation_id": invitation.id,
        "invitation_token": _token(link),
    }


def _codes(cast):
    """They stay good because the clock stands still."""
    admin, secret = cast.admin.user, second_factor.new_secret()
    return {
        "code": fresh_code(admin),
        "new_secret": signing.TimestampSigner(salt=f"enrolment:{admin.pk}").sign(secret),
        "new_code": f"{totp(secret).token():06}",
        "uidb36": user_pk_to_url_str(admin),
        "reset_key": default_token_generator.make_token(admin),
    }


def instance_links():
    sample = make_cast("sample")
    Company.objects.filter(pk=sample.company.id).update(is_sample=True)
    return {
        "set_up_token": _token(first_run.set_up_link()),
        "sample_token": _token(sample_sign_in.sign_in_link(sample.admin)),
    }


def _token(link):
    return link.split("/")[-2]
