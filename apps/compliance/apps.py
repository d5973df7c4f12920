from importlib import import_module

from django.apps import AppConfig


class ComplianceConfig(AppConfig):
    name = "apps.compliance"

    def ready(self) -> None:
        # The worker loads no page, and must know this kind of job.
        import_module("apps.compliance.exports.background")
