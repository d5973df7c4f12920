"""A key is `gf_`, a public id, a secret and a checksum. The checksum lets scanners and us tell a typo from a key."""

import re
import secrets
import zlib

from apps.core.crypto import keyed_hash

_SHAPE = re.compile(r"gf_[0-9a-f]{12}_[0-9a-f]{56}")


def new_key() -> str:
    body = f"gf_{secrets.token_hex(6)}_{secrets.token_hex(24)}"
    return body + _checksum(body)


def is_key(text: str) -> bool:
    return bool(_SHAPE.fullmatch(text)) and text[-8:] == _checksum(text[:-8])


def key_id(key: str) -> str:
    return key.rpartition("_")[0]


def key_hash(key: str) -> str:
    return keyed_hash("key", key)


def _checksum(body: str) -> str:
    return f"{zlib.crc32(body.encode()):08x}"
