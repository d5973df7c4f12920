"""A hundred of everything, by copying a furnished company's rows with the links between them."""

from django.apps import apps
from django.db import models

from apps.core.ids import new_id
from apps.gate.models import Action
from apps.journal.models import Entry, Head
from apps.tenancy.models import CompanyOwned, User
from apps.tenancy.scoping import within
from tests.generated.calls import ID

COPIES = 99
# A company has a fixed number of these.
NOT_COPIED = {"gate.Counter", "grants.Policy", "notices.Cursor"} | {
    f"journal.{name}" for name in ("Checkpoint", "Entry", "Head", "Mention")
}
# What copy number `n` must not share with its original.
DISTINCT = {
    "accounts.Invitation": lambda row, n: {"token_hash": row["id"]},
    # Fewer than 50 may wait.
    "gate.Action": lambda row, n: {"state": "expired"} if row["state"] == "pending" and n > 40 else {},
    "grants.Connection": lambda row, n: {"key_hash": None},
    "mailboxes.Mailbox": lambda row, n: {"address": f"{n}{row['address']}", "is_default": False},
    "notices.Notice": lambda row, n: {"day": None},
    "oauth.Authorization": lambda row, n: {"code_hash": row["id"]},
    "oauth.Token": lambda row, n: dict.fromkeys(("access_hash", "refresh_hash"), new_id("hash")),
    "tenancy.Member": lambda row, n: {"user_id": User.objects.create(email=f"{row['id']}@example.com").pk},
}


def crowd(company):
    with within(company.cast.company.id):
        owned = [model for model in apps.get_models() if issubclass(model, CompanyOwned)]
        originals = {model: list(model.objects.values()) for model in owned if model._meta.label not in NOT_COPIED}
        ids = [row["id"] for rows in originals.values() for row in rows if isinstance(row["id"], str)]
        renamings = [{old: new_id(old.partition("_")[0]) for old in ids} for _copy in range(COPIES)]
        for model, rows in originals.items():
            model.objects.bulk_create(
                _copy(model, row, n, renamed) for n, renamed in enumerate(renamings) for row in rows
            )
        _lengthen_journal(renamings)


def _copy(model, row, n, renamed):
    if hasattr(model, "instance_type"):  # The history of the same row grows.
        return model(**row | {"history_id": None})
    copy = _renamed(row, renamed)
    if isinstance(model._meta.pk, models.AutoField):
        copy["id"] = None
    if model is Action and row["state"] == "queued":  # One connection has a hundred mails on their way.
        copy |= {name: row[name] for name in ("connection_id", "member_id", "inputs")}
    if n % 2 and "action_id" in row:  # So do the jobs and clicks of the same action.
        copy["action_id"] = row["action_id"]
    return model(**copy | DISTINCT.get(model._meta.label, lambda row, n: {})(copy, n))


def _renamed(value, renamed):
    if isinstance(value, dict):
        return {name: _renamed(each, renamed) for name, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, renamed) for each in value]
    return ID.sub(lambda found: renamed.get(found[0], found[0]), value) if isinstance(value, str) else value


def _lengthen_journal(renamings):
    """No page checks the chain, so the copies need not extend it."""
    entries = list(Entry.objects.order_by("seq").values(*(field.attname for field in Entry._meta.concrete_fields)))
    copies = [_renamed(entry, renamed) for renamed in renamings[:3] for entry in entries] + entries
    Entry.objects.bulk_create(Entry(**copy | {"seq": seq}) for seq, copy in enumerate(copies, len(entries) + 1))
    Head.objects.update(seq=len(entries) + len(copies))
