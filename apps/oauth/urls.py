from django.urls import path

from apps.oauth.audience import METADATA_PATH
from apps.oauth.views import consent, endpoints

urlpatterns = [
    path(METADATA_PATH.lstrip("/"), endpoints.resource_metadata, name="oauth-resource"),
    # Where a client looks when it has not read the 401.
    path(".well-known/oauth-protected-resource", endpoints.resource_metadata, name="oauth-resource-at-root"),
    path(".well-known/oauth-authorization-server", endpoints.server_metadata, name="oauth-server"),
    path("oauth/register", endpoints.register, name="oauth-register"),
    path("oauth/token", endpoints.token, name="oauth-token"),
    path("oauth/revoke", endpoints.revoke, name="oauth-revoke"),
    path("oauth/authorize", consent.authorize, name="oauth-authorize"),
    path("oauth/authorize/<slug:connection_id>/warning", consent.warning, name="oauth-warning"),
]
