from importlib import import_module

from django.apps import AppConfig


class NoticesConfig(AppConfig):
    name = "apps.notices"

    def ready(self) -> None:
        import_module("apps.notices.mailing")
        import_module("apps.notices.webhooks.delivering")
