import re

from django.contrib.auth import SESSION_KEY

from apps.core.refusal import Refusal
from apps.journal.models import Entry
from apps.tenancy.scoping import within

NEW_PASSWORD = "plum harbour lantern"


def entries(company, event):
    with within(company.id):
        return list(Entry.objects.filter(event=event).order_by("seq"))


def link_in(text):
    return re.search(r"http://[^\s\"<]+/accounts/[^\s\"<]+", text).group()


def is_signed_in(client):
    return SESSION_KEY in client.session


def outcome(function, *args, **kwargs):
    """What it returned, or the code of its refusal."""
    try:
        return function(*args, **kwargs)
    except Refusal as refusal:
        return refusal.code
