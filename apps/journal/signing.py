"""Ed25519 signatures and the line that a checkpoint is written as, with no Django in them. All is in lower-case hex."""

import hashlib
import re
from typing import NamedTuple, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_PREFIX = "gardefou-checkpoint-1"
_LINE = re.compile(_PREFIX + r",([0-9a-z_]{1,32}),([1-9][0-9]{0,17}),([0-9a-f]{64}),([0-9T:.-]{26}Z),([0-9a-f]{128})")


class Signer:
    def __init__(self, secret: str) -> None:
        self._key = Ed25519PrivateKey.from_private_bytes(hashlib.sha256(secret.encode()).digest())
        self.public_key = self._key.public_key().public_bytes_raw().hex()

    def sign(self, message: bytes) -> str:
        return self._key.sign(message).hex()


def is_signed(public_key: str, message: bytes, signature: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(bytes.fromhex(signature), message)
    except (InvalidSignature, ValueError):
        return False
    return True


class Statement(NamedTuple):
    """What a checkpoint says: at this time, this entry of this company's chain had this hash."""

    company_id: str
    seq: int
    hash: str
    at: str
    signature: str = ""

    @classmethod
    def parse(cls, text: str) -> Self | None:
        # A mail program may have wrapped the line.
        match = _LINE.fullmatch("".join(text.split()))
        return cls(match[1], int(match[2]), match[3], match[4], match[5]) if match else None

    @property
    def _message(self) -> str:
        return f"{_PREFIX},{self.company_id},{self.seq},{self.hash},{self.at}"

    def signed(self, signer: Signer) -> Self:
        return self._replace(signature=signer.sign(self._message.encode()))

    def is_signed_by(self, public_key: str) -> bool:
        return is_signed(public_key, self._message.encode(), self.signature)

    def as_text(self) -> str:
        return f"{self._message},{self.signature}"
