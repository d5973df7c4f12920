"""Codes, tokens and client secrets are random, and only their keyed hashes are kept."""

import secrets
from enum import StrEnum

from django.utils import timezone

from apps.core import sql
from apps.core.crypto import keyed_hash
from apps.grants import standing
from apps.oauth.audience import audience

_HOLDS_TOKEN = """c.id = (SELECT t.connection_id FROM oauth_token t
    WHERE t.access_hash = %s AND t.audience = %s AND t.access_expires_at > %s)"""


class Secret(StrEnum):
    """The value is the prefix."""

    CODE = "gfc_"
    ACCESS = "gfa_"
    REFRESH = "gfr_"
    CLIENT = "gfs_"

    def new(self) -> str:
        return self.value + secrets.token_hex(32)

    def hash(self, secret: str) -> str:
        return keyed_hash(self.value, secret)


def standing_of(token: str) -> standing.Standing | None:
    if not token.startswith(Secret.ACCESS):
        return None
    return standing.where(_HOLDS_TOKEN, [Secret.ACCESS.hash(token), audience(), sql.to_database(timezone.now())])
