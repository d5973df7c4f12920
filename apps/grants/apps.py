from importlib import import_module

from django.apps import AppConfig


class GrantsConfig(AppConfig):
    name = "apps.grants"

    def ready(self) -> None:
        import_module("apps.grants.proof")
