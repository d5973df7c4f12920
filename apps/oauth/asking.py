"""What a client asks for when it sends a member to the consent screen."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from django.conf import settings
from django.http import QueryDict
from oauth2_provider.models import Application
from oauthlib.common import Request, add_params_to_uri
from oauthlib.oauth2 import FatalClientError, InvalidRequestError, OAuth2Error, UnsupportedResponseTypeError

from apps.oauth import redirects
from apps.oauth.audience import check_resources
from apps.oauth.protocol import code_grant

# `scope`, `prompt` and the like are never read: the screen always shows, and the member chooses the scopes.
_READ = ("client_id", "redirect_uri", "response_type", "state", "code_challenge", "code_challenge_method")
_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")


@dataclass(frozen=True)
class Asked:
    client: Application
    redirect_uri: str
    state: str
    challenge: str
    # The same request again, for the links and steps of the flow.
    query: str

    @property
    def destination(self) -> redirects.Destination:
        return redirects.destination(self.redirect_uri)

    def answer(self, **parameters: str) -> str:
        parameters |= {"state": self.state} if self.state else {}
        return add_params_to_uri(self.redirect_uri, [*parameters.items(), ("iss", settings.PUBLIC_URL)])


class BadRequest(Exception):
    """`asked` is there only if the client and its redirect are in order, so that it can be told."""

    def __init__(self, error: OAuth2Error, asked: Asked | None) -> None:
        self.error, self.asked = error, asked


def read_request(parameters: QueryDict) -> Asked:
    query = urlencode([(name, value) for name in _READ for value in parameters.getlist(name)])
    request = Request(f"?{query}")
    try:
        code_grant.validate_authorization_request(request)
        if request.response_type != "code":
            raise UnsupportedResponseTypeError
        if request.code_challenge_method != "S256" or not _CHALLENGE.fullmatch(request.code_challenge):
            raise InvalidRequestError("PKCE is required, with the method S256.")
        check_resources(parameters.getlist("resource"))
    except OAuth2Error as error:
        raise BadRequest(error, None if isinstance(error, FatalClientError) else _asked(request, query)) from None
    return _asked(request, query)


def _asked(request: Request, query: str) -> Asked:
    return Asked(request.client, request.redirect_uri, request.state, request.code_challenge, query)
