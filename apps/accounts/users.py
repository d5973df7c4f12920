"""A user's own account, which belongs to no company."""

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.core.refusal import Code, Refusal
from apps.tenancy.models import User


def unsaved_user(email: str, name: str, password: str) -> User:
    """Hashing a password is slow on purpose, so it is done before any lock is taken."""
    user = User(email=email.lower(), name=name)
    user.set_password(password)
    return user


def save_new_user(user: User) -> None:
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise Refusal(Code.CONFLICT, _("%(email)s already has an account."), email=user.email) from None


def change_profile(user: User, *, name: str, language: str) -> None:
    user.name, user.language = name, language
    user.save(update_fields=["name", "language"])


def end_sessions(user: User) -> None:
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    theirs = [session.pk for session in sessions if session.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
