"""The toolkit's checks of clients and requests, over our own codes and tokens."""

from typing import Any

from django.utils.crypto import constant_time_compare
from oauth2_provider.cimd import is_cimd_client_id
from oauth2_provider.models import redirect_to_uri_allowed
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.common import Request
from oauthlib.oauth2 import (
    AuthorizationCodeGrant,
    BearerToken,
    InvalidGrantError,
    RefreshTokenGrant,
    RevocationEndpoint,
    TokenEndpoint,
)

from apps.oauth import documents, redirects, tokens
from apps.oauth.credentials import Secret
from apps.tenancy.actor import Actor
from apps.tenancy.models import CompanyOwned


class Validator(OAuth2Validator):
    def validate_client_id(self, client_id: str, request: Request) -> bool:
        """Only the consent screen gets here, so only a signed-in member can have a document fetched."""
        if not is_cimd_client_id(client_id):
            return super().validate_client_id(client_id, request)
        request.client = documents.client_at(client_id)
        return True

    def _load_application(self, client_id: str | None, request: Request) -> Any:
        # PostgreSQL would raise on a NUL.
        return None if "\0" in (client_id or "") else super()._load_application(client_id, request)

    def _check_secret(self, provided_secret: str, stored_secret: str) -> bool:
        # The toolkit's password hasher would let any visitor keep a processor busy.
        return constant_time_compare(provided_secret and Secret.CLIENT.hash(provided_secret), stored_secret)

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Request) -> bool:
        registered = [redirects.with_path(each) for each in request.client.redirect_uris.split()]
        is_acceptable = redirects.is_acceptable(redirect_uri)
        return is_acceptable and redirect_to_uri_allowed(redirects.with_path(redirect_uri), registered)

    def get_default_redirect_uri(self, client_id: str, request: Request) -> str:
        return request.authorization.redirect_uri if request.code else request.client.default_redirect_uri

    def validate_code(self, client_id: str, code: str, client: Any, request: Request) -> bool:
        request.authorization = tokens.find_code(client, code)
        return request.authorization is not None

    def get_code_challenge(self, code: str, request: Request) -> str:
        return request.authorization.challenge

    def get_code_challenge_method(self, code: str, request: Request) -> str:
        return "S256"

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, client: Any, request: Request) -> bool:
        consented = redirects.with_path(request.authorization.redirect_uri)
        return redirects.is_acceptable(redirect_uri) and redirects.with_path(redirect_uri) == consented

    def invalidate_authorization_code(self, client_id: str, code: str, request: Request) -> None:
        """`tokens.exchange` has done so, in the transaction that stored the tokens."""

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Request) -> bool:
        request.stored = tokens.find_token(client, refresh=refresh_token)
        return request.stored is not None

    def get_original_scopes(self, refresh_token: str, request: Request) -> None:
        """A token has none: they are its connection's."""

    def save_bearer_token(self, token: dict[str, Any], request: Request) -> None:
        pair = tokens.Pair(token["access_token"], token["refresh_token"])
        if request.grant_type == "refresh_token":
            is_saved = tokens.refresh(_server(request.stored, request), request.stored.id, pair)
        else:
            is_saved = tokens.exchange(_server(request.authorization, request), request.authorization.id, pair)
        if not is_saved:
            raise InvalidGrantError("It has expired or was already used, or its connection has ended. Connect again.")

    def revoke_token(self, token: str, token_type_hint: str, request: Request) -> None:
        if stored := tokens.find_token(request.client, refresh=token, access=token):
            tokens.revoke(_server(stored, request), stored.authorization_id)


def _server(row: CompanyOwned, request: Request) -> Actor:
    return Actor(row.company_id, ip=request.headers["REMOTE_ADDR"])


_validator = Validator()
_bearer = BearerToken(
    _validator,
    token_generator=lambda _request: Secret.ACCESS.new(),
    refresh_token_generator=lambda _request: Secret.REFRESH.new(),
    expires_in=int(tokens.ACCESS_LIFE.total_seconds()),
)
code_grant = AuthorizationCodeGrant(_validator)
token_endpoint = TokenEndpoint(
    "authorization_code", _bearer, {"authorization_code": code_grant, "refresh_token": RefreshTokenGrant(_validator)}
)
revocation_endpoint = RevocationEndpoint(_validator)
