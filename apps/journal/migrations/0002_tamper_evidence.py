"""Checkpoints, and the triggers that keep evidence as it was written.

SQLite drops a table's triggers when it rebuilds it: a migration that alters one of these tables must add them again.
"""

import django.db.models.deletion
from django.db import migrations, models

MESSAGE = "Evidence is never changed or deleted."


def add_triggers(apps, editor):
    columns = [field.column for field in apps.get_model("journal", "Entry")._meta.concrete_fields]
    kept = ", ".join(editor.quote_name(column) for column in columns if column not in ("salt", "details"))
    tables = ["journal_entry", "journal_checkpoint", "grants_acceptance"]
    triggers = [
        ("journal_entry", "update", f"UPDATE OF {kept}", ""),
        ("journal_entry", "new_details", "UPDATE OF salt, details", "WHEN (NEW.salt <> '' OR NEW.details <> '')"),
        *((table, "update", "UPDATE", "") for table in tables[1:]),
        *((table, "delete", "DELETE", "") for table in tables),
    ]
    refuse = f"BEGIN SELECT RAISE(ABORT, '{MESSAGE}'); END"
    if editor.connection.vendor == "postgresql":
        refuse = "EXECUTE FUNCTION refuse_tampering()"
        editor.execute(
            "CREATE FUNCTION refuse_tampering() RETURNS trigger LANGUAGE plpgsql AS "
            f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{MESSAGE}'; END $$"
        )
        for table in tables:
            editor.execute(f"CREATE TRIGGER {table}_no_truncate BEFORE TRUNCATE ON {table} {refuse}")
    for table, name, event, condition in triggers:
        editor.execute(f"CREATE TRIGGER {table}_no_{name} BEFORE {event} ON {table} FOR EACH ROW {condition} {refuse}")


class Migration(migrations.Migration):
    dependencies = [("journal", "0001_initial"), ("grants", "0001_initial"), ("tenancy", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "company_id", "seq", blank=True, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("seq", models.BigIntegerField()),
                ("hash", models.CharField(max_length=64)),
                ("at", models.DateTimeField()),
                ("signature", models.CharField(max_length=128)),
                (
                    "company",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenancy.company",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.RunPython(add_triggers),
    ]
