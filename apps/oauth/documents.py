"""A client whose id is the address of a document that describes it."""

import ssl
from datetime import timedelta
from urllib.parse import urlsplit

from django.utils import timezone
from oauth2_provider.models import Application
from oauthlib.oauth2 import FatalClientError, OAuth2Error

from apps.core.fetching import TooLarge, fetch
from apps.core.network import ForbiddenAddress
from apps.core.slow import slow_work
from apps.oauth import redirects
from apps.oauth.metadata import MAX_BYTES, SECRET_METHODS, read_metadata

SECONDS = 5
FRESH_FOR = timedelta(hours=1)


class UnusableDocument(FatalClientError):
    error = "invalid_client"


def client_at(url: str) -> Application:
    """Saves nothing: `keep` does, once a member has consented."""
    if not (len(url) <= 255 and redirects.is_acceptable(url) and _has_plain_path(url)):
        raise UnusableDocument("A client_id address needs https, a host and a path, in at most 255 characters.")
    if fresh := Application.objects.filter(client_id=url, cimd_expires_at__gt=timezone.now()).first():
        return fresh
    try:
        metadata = read_metadata(_download(url))
    except OAuth2Error as error:
        raise UnusableDocument(error.description) from None
    if metadata.client_id != url:
        raise UnusableDocument("The client_id in the document is not the document's own address.")
    # One that declares private_key_jwt is served as a public client: PKCE and its redirects protect it.
    if metadata.token_endpoint_auth_method in SECRET_METHODS:
        raise UnusableDocument("A client that is described by a public document cannot have a secret.")
    client = metadata.as_client(Application.RegistrationSource.CIMD)
    client.client_id, client.cimd_expires_at = url, timezone.now() + FRESH_FOR
    return client


def keep(client: Application) -> Application:
    if client.pk:
        return client
    changing = ["name", "redirect_uris", "cimd_expires_at"]
    rows = Application.objects
    return rows.bulk_create([client], update_conflicts=True, unique_fields=["client_id"], update_fields=changing)[0]


def _has_plain_path(url: str) -> bool:
    path = urlsplit(url).path
    return bool(path) and {".", ".."}.isdisjoint(path.split("/"))


def _download(url: str) -> bytes:
    try:
        with slow_work():
            reply = fetch(url, seconds=SECONDS, max_bytes=MAX_BYTES, headers={"Accept": "application/json"})
    except ForbiddenAddress:
        raise UnusableDocument("The client's document is on a private address.") from None
    except TooLarge:
        raise UnusableDocument(f"The client's document is larger than {MAX_BYTES} bytes.") from None
    except TimeoutError:
        raise UnusableDocument("The client's document took too long to arrive.") from None
    except ssl.SSLCertVerificationError:
        raise UnusableDocument("The certificate of the client's site is not valid.") from None
    except OSError:
        raise UnusableDocument("The client's document could not be fetched.") from None
    if reply.status != 200:
        raise UnusableDocument(f"The address of the client's document answered {reply.status}, not 200.")
    return reply.body
