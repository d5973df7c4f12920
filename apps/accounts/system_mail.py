"""The instance's own mail to its users. Send it once the change is committed, and never under a lock."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.utils import translation

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

logger = logging.getLogger(__name__)


class Delivery(Enum):
    SENT = auto()
    # The instance has no mail server, so the mail was written to its console.
    PRINTED = auto()
    FAILED = auto()


@dataclass(frozen=True)
class SystemMail:
    """Lazy sentences, translated when the mail is sent. `values` fill their `%(name)s`."""

    subject: "StrOrPromise"
    paragraphs: Sequence["StrOrPromise"]
    button: "StrOrPromise"

    def send(self, to: str, language: str | None, link: str, values: Mapping[str, object] | None = None) -> Delivery:
        with translation.override(language):
            subject, *paragraphs = (str(text) % (values or {}) for text in (self.subject, *self.paragraphs))
            context = {"subject": subject, "paragraphs": paragraphs, "button": self.button, "link": link}
            text, html = (render_to_string(f"accounts/mail/message.{kind}", context) for kind in ("txt", "html"))
        printed = settings.EMAIL_BACKEND == "django.core.mail.backends.console.EmailBackend"
        mail = EmailMultiAlternatives(
            " ".join(subject.split()), text, to=[to], headers={"Auto-Submitted": "auto-generated"}
        )
        if not printed:
            mail.attach_alternative(html, "text/html")
        try:
            mail.send()
        except (OSError, ValueError) as error:
            logger.warning("A system mail was not sent: %s", error)
            return Delivery.FAILED
        return Delivery.PRINTED if printed else Delivery.SENT
