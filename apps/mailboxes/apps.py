from importlib import import_module

from django.apps import AppConfig


class MailboxesConfig(AppConfig):
    name = "apps.mailboxes"

    def ready(self) -> None:
        import_module("apps.mailboxes.faults")
