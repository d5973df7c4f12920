from importlib import import_module

from django.apps import AppConfig


class JournalConfig(AppConfig):
    name = "apps.journal"

    def ready(self) -> None:
        import_module("apps.journal.checkpoints")
