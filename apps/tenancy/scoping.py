"""Queries see one company. The manager is ours because django-scopes' lets a null scope, writes and `raw()` through."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, NoReturn, TypeVar

from django.db import models
from django_scopes import ScopeError, get_scope, scope, scopes_disabled

from apps.core.refusal import not_found

Row = TypeVar("Row", bound=models.Model)


def within(company_id: str) -> AbstractContextManager[None]:
    if not company_id or not isinstance(company_id, str):
        raise ScopeError("A scope is one company's id.")
    return scope(company=company_id)


def across_companies() -> AbstractContextManager[None]:
    """For the few reads that start without a company, such as a user's memberships or the jobs that are due."""
    return scopes_disabled()


def current_company_id() -> str:
    active = get_scope()
    if not active.get("_enabled") or not active.get("company"):
        raise ScopeError("No company is in scope.")
    return active["company"]


def claim(row: Any) -> None:
    """Gives a new row the company in scope, and refuses a row of any other."""
    company_id = current_company_id()
    if not row.company_id:
        row.company_id = company_id
    elif row.company_id != company_id:
        raise ScopeError("This row belongs to another company than the one in scope.")


def find(rows: "models.QuerySet[Row] | models.Manager[Row]", row_id: str) -> Row:
    """Loading is the permission check: pass only the rows that the actor may see."""
    row = None if "\0" in row_id else rows.filter(pk=row_id).first()
    if row is None:
        raise not_found()
    return row


class CompanyQuerySet(models.QuerySet[Row]):
    def bulk_create(self, objs: Iterable[Row], *args: Any, **kwargs: Any) -> list[Row]:
        rows = list(objs)
        for row in rows:
            claim(row)
        return super().bulk_create(rows, *args, **kwargs)

    def raw(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ScopeError("raw() ignores the company in scope.")


class CompanyManager(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        rows: models.QuerySet[Row] = CompanyQuerySet(self.model, using=self._db)
        if get_scope().get("_enabled") is False:
            return rows
        return rows.filter(company_id=current_company_id())
