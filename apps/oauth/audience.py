"""The one thing that a token opens."""

from collections.abc import Iterable

from django.conf import settings
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error

from apps.console.snippets import mcp_url

METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"


def audience() -> str:
    return mcp_url()


def check_resources(resources: Iterable[str]) -> None:
    """Clients name the server in several ways, or not at all. Each gets a token for `audience()`."""
    if any(each.removesuffix("/") not in ("", settings.PUBLIC_URL, audience()) for each in resources):
        raise CustomOAuth2Error("invalid_target", f"The only resource here is {audience()}.")


def challenge(*, was_presented: bool) -> str:
    """For the `WWW-Authenticate` header. It is where a client's discovery starts."""
    error = 'error="invalid_token", ' if was_presented else ""
    return f'Bearer {error}resource_metadata="{settings.PUBLIC_URL}{METADATA_PATH}"'
