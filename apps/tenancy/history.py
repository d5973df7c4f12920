"""Change history, scoped like the rows that it copies."""

from typing import Any

from simple_history.manager import HistoryManager
from simple_history.models import HistoricalRecords

from apps.tenancy.scoping import current_company_id


class CompanyHistoryManager(HistoryManager):
    def get_super_queryset(self) -> Any:
        return super().get_super_queryset().filter(company_id=current_company_id())


class CompanyHistory(HistoricalRecords):
    """`QuerySet.update()` writes no history: change these rows with `save()`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(history_manager=CompanyHistoryManager, **options)
