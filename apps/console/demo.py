"""A sample company, made through the same functions as a real one."""

import secrets
import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from django.conf import settings
from django.db import transaction
from django.utils import translation

from apps.accounts import second_factor
from apps.accounts.companies import create_company
from apps.accounts.members import add_member, current_members
from apps.accounts.sample_sign_in import sign_in_link
from apps.core.refusal import Refusal
from apps.grants import standing as standings
from apps.grants.accepting import accept_as_sample
from apps.grants.changing import change_settings
from apps.grants.connections import create_with_key
from apps.grants.vocabulary import Effect, Mode, Settings, cap_of, mode_of, scopes_open_to
from apps.mailboxes.managing import add_from_url, add_sandbox
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Member, User
from apps.tenancy.roles import Product, Role
from apps.tenancy.scoping import across_companies

FIRST_MAIL = {"to": ["client@example.com"], "subject": "Your order has shipped", "text": "It arrives on Tuesday."}


def create_sample(smtp_url: str | None = None, send_cap: int | None = None) -> dict[str, Any]:
    """Returns its credentials, which are random."""
    domain = f"sample-{secrets.token_hex(4)}.example"
    passwords = {role: secrets.token_urlsafe(16) for role in Role}
    # Hashed before the transaction: it takes a second, which a running instance would spend waiting for the database.
    users = {role: User(email=f"{role}@{domain}", name=f"Sample {role.label}") for role in Role}
    for role, user in users.items():
        user.set_password(passwords[role])
    with transaction.atomic():
        company = create_company("Gardefou demo", is_sample=True)
        actors, credentials = {}, {}
        for role, user in users.items():
            user.save()
            member = add_member(Actor(company.id, door=Door.COMMAND), user, role)
            actors[role] = Actor(company.id, member.id, door=Door.COMMAND)
            secret = second_factor.enrol_with_new_secret(user)
            credentials[role.value] = {"email": user.email, "password": passwords[role], "totp_secret": secret}
        if smtp_url:
            add_from_url(actors[Role.ADMIN], smtp_url, address=f"hello@{domain}", name=company.name)
        else:
            add_sandbox(actors[Role.ADMIN])
        with translation.override(settings.LANGUAGE_CODE):
            key = _connect(actors[Role.ADMIN], actors[Role.DEVELOPER], send_cap)
    return {"company": company.id, "key": key, "members": credentials}


def _connect(admin: Actor, developer: Actor, send_cap: int | None) -> str:
    scopes: Settings = dict.fromkeys(scopes_open_to(Role.DEVELOPER, Product.values), True)
    connection, changed, key = create_with_key(developer, "Sample assistant", scopes)
    accept_as_sample(admin, changed.requested)
    if send_cap is not None:
        alone: Settings = {mode_of(Effect.SEND): Mode.ALONE.value, cap_of(Effect.SEND): send_cap}
        accept_as_sample(admin, change_settings(admin, {Product.MAIL.value: alone, connection.id: alone}).to_accept)
    return key


def sample_admin(company_id: str = "") -> Member | None:
    """That sample company's first Admin, or the latest sample's."""
    with across_companies():
        admins = current_members().filter(company__is_sample=True, role=Role.ADMIN).order_by("-company_id", "id")
    return (admins.filter(company_id=company_id) if company_id else admins).first()


def how_to_try(key: str) -> list[str]:
    """Refuses if that sample company no longer has a working key, or an Admin whom a link may sign in."""
    standing = standings.of_key(key)
    admin = standing and standing.is_live and sample_admin(standing.company_id)
    if not admin:
        raise LookupError("The sample key no longer works.")
    curl = (
        f"curl {settings.PUBLIC_URL}/api/v1/mail/messages -H 'Authorization: Bearer {key}' "
        f"-H 'Content-Type: application/json' -d {shlex.quote(orjson.dumps(FIRST_MAIL).decode())}"
    )
    return [
        "Try the sample company.",
        "1. Ask to send a mail, as its AI would:",
        f"  {curl}",
        "2. Sign in as its Admin with this one-time link, and approve the mail:",
        f"  {sign_in_link(admin)}",
        "When a page asks for a code from the authenticator app, run:",
        f"  {_command()} demo --code {admin.company_id}",
    ]


def welcome() -> list[str]:
    """For `gardefou start --demo`, which keeps one sample company for as long as its key works."""
    kept = settings.DATA_DIR / "secrets" / "sample-key"
    with suppress(FileNotFoundError, LookupError, Refusal):
        return how_to_try(kept.read_text())
    key = create_sample()["key"]
    kept.touch(mode=0o600)
    kept.write_text(key)
    return how_to_try(key)


def _command() -> str:
    return shlex.quote(shutil.which("gardefou", path=Path(sys.executable).parent) or "gardefou")
