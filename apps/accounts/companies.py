"""Creating a company."""

from zoneinfo import available_timezones

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.core.text import one_line
from apps.journal.events import Event
from apps.journal.writing import lock, record
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Company

DEFAULT_TIME_ZONE = "Europe/Paris"
DEFAULT_LANGUAGE = "fr"
NAME_LENGTH = 150


def create_company(
    name: str,
    *,
    time_zone: str = DEFAULT_TIME_ZONE,
    language: str = DEFAULT_LANGUAGE,
    is_sample: bool = False,
    door: Door = Door.COMMAND,
) -> Company:
    name = one_line(name, NAME_LENGTH)
    if time_zone not in available_timezones():
        raise Refusal(Code.INVALID_ARGUMENTS, _("This time zone is unknown. Write it like Europe/Paris."))
    if language not in dict(settings.LANGUAGES):
        raise Refusal(Code.INVALID_ARGUMENTS, _("This language is not offered."))
    with transaction.atomic():
        company = Company.objects.create(name=name, time_zone=time_zone, language=language, is_sample=is_sample)
        with lock(company.id):
            record(
                Event.COMPANY_CREATED,
                Actor(company.id, door=door),
                data={"time_zone": time_zone, "is_sample": is_sample},
                details={"name": name},
            )
    return company
