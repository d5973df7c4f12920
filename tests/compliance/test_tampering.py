"""The test database went through every migration, so these also prove that none of them lost a trigger."""

from contextlib import contextmanager

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.db.models import F

from apps.grants.models import Acceptance
from apps.journal.checkpoints import Checkpoint
from apps.journal.events import Event
from apps.journal.models import Entry
from apps.journal.sealing import sign_checkpoint
from apps.journal.verifying import first_break
from apps.journal.writing import lock, record
from tests.cast import actor, make_cast

GUARDED = (Entry, Checkpoint, Acceptance)


@pytest.fixture(autouse=True)
def _evidence(acme, ai):
    sign_checkpoint(acme.company.id)


@contextmanager
def refused_by_the_database():
    with pytest.raises(IntegrityError, match="never changed or deleted"), transaction.atomic():
        yield


@pytest.mark.parametrize("model", GUARDED)
def test_the_database_refuses_to_update_any_column_or_delete_any_row(model):
    for field in model._meta.concrete_fields:
        with refused_by_the_database():
            model.objects.update(**{field.attname: F(field.attname)})
    with refused_by_the_database():
        model.objects.all().delete()
    if connection.vendor == "postgresql":
        connection.check_constraints()
        with refused_by_the_database(), connection.cursor() as cursor:
            cursor.execute(f"TRUNCATE {model._meta.db_table} CASCADE")


def test_erasing_details_is_the_only_change_allowed(acme):
    for change in ({"details": ""}, {"salt": ""}, {"salt": "", "details": "", "outcome": "forged"}):
        with refused_by_the_database():
            Entry.objects.update(**change)

    assert Entry.objects.update(salt="", details="") > 0
    assert first_break(acme.company.id) is None
    with refused_by_the_database():
        Entry.objects.update(details="{}")


@pytest.mark.django_db(transaction=True)
def test_the_triggers_are_back_after_the_flush_that_follows_a_transactional_test(acme):
    call_command("flush", interactive=False)
    assert not Entry.objects.exists()

    with lock((cast := make_cast("again")).company.id):
        record(Event.CALL, actor(cast.admin))
        with refused_by_the_database():
            Entry.objects.all().delete()
