"""A notice as its reader gets it."""

from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.urls import reverse

from apps.tenancy.models import Member


class Section(NamedTuple):
    title: str
    lines: list[str]


@dataclass(frozen=True)
class Letter:
    subject: str
    lead: str
    sections: list[Section]
    button: str
    url_name: str
    checkpoint: str = ""

    def as_mail(self, member: Member) -> EmailMultiAlternatives:
        link = f"{settings.PUBLIC_URL}{reverse(self.url_name)}?company={member.company_id}"
        context = {"letter": self, "link": link, "company": member.company}
        text, html = (render_to_string(f"notices/mail.{kind}", context) for kind in ("txt", "html"))
        mail = EmailMultiAlternatives(
            " ".join(self.subject.split()), text, to=[member.user.email], headers={"Auto-Submitted": "auto-generated"}
        )
        if settings.EMAIL_BACKEND != "django.core.mail.backends.console.EmailBackend":
            mail.attach_alternative(html, "text/html")
        return mail
