from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class GateConfig(AppConfig):
    name = "apps.gate"

    def ready(self) -> None:
        import_module("apps.gate.work")
        autodiscover_modules("operations", "erasure")
