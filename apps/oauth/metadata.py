"""What a client says of itself, by registering or in a document. None of it is verified."""

from typing import Annotated

from oauth2_provider.models import Application
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error
from pydantic import BaseModel, Field, ValidationError, field_validator

from apps.oauth import redirects

MAX_BYTES = 16 * 1024
GRANT_TYPES = ["authorization_code", "refresh_token"]
SECRET_METHODS = ["client_secret_basic", "client_secret_post"]


class Metadata(BaseModel):
    client_id: str | None = None
    client_name: str | None = None
    redirect_uris: Annotated[list[str], Field(min_length=1, max_length=10)]
    grant_types: list[str] | None = None
    token_endpoint_auth_method: str | None = None

    @field_validator("client_name")
    @classmethod
    def _one_clean_line(cls, name: str | None) -> str:
        visible = "".join(each for each in name or "" if each.isprintable() or each.isspace())
        return " ".join(visible.split())[:80].rstrip()

    @field_validator("redirect_uris")
    @classmethod
    def _safe_to_follow(cls, uris: list[str]) -> list[str]:
        if not all(map(redirects.is_acceptable, uris)):
            raise ValueError(
                "each must be https, http on a loopback address or an app's own scheme, "
                f"with no fragment or password, in at most {redirects.LONGEST} characters"
            )
        return uris

    @field_validator("grant_types")
    @classmethod
    def _needs_a_person(cls, grant_types: list[str] | None) -> list[str] | None:
        if grant_types is not None and "authorization_code" not in grant_types:
            raise ValueError("tokens are given only by authorization_code, and a script uses a key instead")
        return grant_types

    def as_client(self, source: str) -> Application:
        """A public client, not yet saved."""
        return Application(
            name=self.client_name or "",
            redirect_uris=" ".join(self.redirect_uris),
            client_type=Application.CLIENT_PUBLIC,
            client_secret="",
            hash_client_secret=False,
            authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE,
            registration_source=source,
        )


def read_metadata(body: bytes) -> Metadata:
    if len(body) > MAX_BYTES:
        raise CustomOAuth2Error("invalid_client_metadata", f"The metadata is larger than {MAX_BYTES} bytes.")
    try:
        return Metadata.model_validate_json(body)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        field = first["loc"][0] if first["loc"] else "metadata"
        error = "invalid_redirect_uri" if field == "redirect_uris" else "invalid_client_metadata"
        raise CustomOAuth2Error(error, f"{field}: {first['msg'].removeprefix('Value error, ')}.") from None
