"""Credentials at rest: encrypted when we must use them again, hashed when we only compare."""

import hmac
from typing import Any

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.db import models


def keyed_hash(purpose: str, value: str) -> str:
    """A database dump alone gives no way to test guesses against this."""
    return hmac.digest(settings.CREDENTIAL_HASH_KEY.encode(), f"{purpose}:{value}".encode(), "sha256").hex()


def _fernet() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


class EncryptedTextField(models.TextField):
    """Reading with the wrong key raises, where ciphertext handed back as the value would be used as a password."""

    def get_prep_value(self, value: Any) -> str | None:
        return _fernet().encrypt(value.encode()).decode() if value else value

    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        return _fernet().decrypt(value).decode() if value else value
