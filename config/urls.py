from django.urls import URLPattern, URLResolver, include, path

from apps.compliance.bundle.publishing import public_key
from config.health import healthz

urlpatterns: list[URLPattern | URLResolver] = [
    path("", include("apps.accounts.urls")),
    path("", include("apps.mailboxes.urls")),
    path("", include("apps.mail.urls")),
    path("", include("apps.notices.webhooks.urls")),
    path("", include("apps.console.urls")),
    path("", include("apps.compliance.urls")),
    path("", include("apps.oauth.urls")),
    path("", include("apps.api.urls")),
    path(".well-known/gardefou-public-key", public_key, name="public-key"),
    path("healthz", healthz, name="healthz"),
]
