from apps.accounts import second_factor
from apps.accounts.models import Authenticator


def enrol(user):
    return second_factor.enrol_with_new_secret(user)


def fresh_code(user):
    """A code that is accepted now. It forgets the codes used before, so do not call it while proving a replay fails."""
    Authenticator.objects.filter(user=user).update(last_step=-1, failures=0, locked_until=None)
    return second_factor.current_code(user)
