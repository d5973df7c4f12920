"""The companies that a user belongs to."""

from apps.tenancy.models import Member, User
from apps.tenancy.scoping import across_companies


def memberships_of(user: User) -> list[Member]:
    """Oldest first, suspended companies included."""
    with across_companies():
        members = Member.objects.filter(user=user, removed_at=None)
        return list(members.select_related("company", "user").order_by("created_at", "id"))
