from typing import Any, NoReturn

import orjson
from django.db import models
from django.utils.functional import cached_property

from apps.core.ids import ID_LENGTH
from apps.journal.chain import GENESIS
from apps.journal.events import Event
from apps.journal.kinds import Kind
from apps.tenancy.models import Company, CompanyOwned, Member

_HAS_KIND = models.Q(kind__isnull=False)


class Head(CompanyOwned):
    """The end of a company's chain. Its row is also the lock that every change in that company takes first."""

    company = models.OneToOneField(Company, on_delete=models.PROTECT, primary_key=True, related_name="+")
    seq = models.BigIntegerField(db_default=0)
    hash = models.CharField(max_length=64, db_default=GENESIS)
    # Entries up to this one are past the retention period, and have lost their details.
    erased_through = models.BigIntegerField(db_default=0)


class Entry(CompanyOwned):
    """Written by `apps.journal.writing` only. No foreign key is enforced: each would cost a lock on every call."""

    pk = models.CompositePrimaryKey("company_id", "seq")
    company = models.ForeignKey(Company, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    seq = models.BigIntegerField()
    at = models.DateTimeField()
    event = models.CharField(max_length=40)
    door = models.CharField(max_length=8)
    member = models.ForeignKey(
        Member, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )
    connection_id = models.CharField(max_length=ID_LENGTH, null=True)  # noqa: DJ001
    action_id = models.CharField(max_length=ID_LENGTH, null=True)  # noqa: DJ001
    product = models.CharField(max_length=8)
    operation = models.CharField(max_length=64)
    outcome = models.CharField(max_length=32)
    # Follows from the chained columns, and is stored only to be indexed.
    kind = models.CharField(max_length=8, choices=Kind, null=True)  # noqa: DJ001
    # Text, because a JSON column would not give back the bytes that were hashed.
    data = models.TextField()
    details_digest = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)
    # Personal details, outside the chain. Erasing them empties both columns.
    salt = models.CharField(max_length=32)
    details = models.TextField()

    class Meta:
        # The columns after `seq` let a page that combines filters skip entries without reading them.
        indexes = [
            models.Index(fields=["company", "member", "seq", "product"], name="entry_by_member"),
            models.Index(fields=["company", "connection_id", "seq", "product"], name="entry_by_connection"),
            models.Index(fields=["company", "product", "seq", "kind"], name="entry_by_product"),
            *(
                models.Index(fields=["company", *whose, "kind", "seq", "product"], name=name, condition=_HAS_KIND)
                for name, whose in [
                    ("entry_by_kind", []),
                    ("entry_by_member_kind", ["member"]),
                    ("entry_by_connection_kind", ["connection_id"]),
                ]
            ),
            models.Index(
                fields=["company", "action_id", "seq"],
                name="entry_by_action",
                condition=models.Q(action_id__isnull=False),
            ),
        ]

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("The journal is append-only.")

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("The journal is append-only.")

    @property
    def label(self) -> str:
        return str(Event(self.event).label)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """The chained data with the personal details, unless those were erased."""
        return orjson.loads(self.details or "{}") | orjson.loads(self.data)


class Mention(CompanyOwned):
    """The journal's search index: an entry names this mail address or is about this record."""

    pk = models.CompositePrimaryKey("company_id", "key", "seq")
    company = models.ForeignKey(Company, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    key = models.CharField(max_length=32)
    seq = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["company", "seq"], name="mention_by_entry")]
