from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from apps.core.ids import id_field
from apps.tenancy.history import CompanyHistory
from apps.tenancy.roles import RIGHTS, Product, Right, Role, open_products
from apps.tenancy.scoping import CompanyManager, claim


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.lower(), **fields)
        user.set_password(password)
        user.save()
        return user


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    # Empty means the browser's.
    language = models.CharField(max_length=2, choices=settings.LANGUAGES, blank=True)
    is_active = models.BooleanField(default=True)
    # Runs the instance. It gives no right in any company.
    is_operator = models.BooleanField(default=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email


def all_products() -> list[str]:
    return list(Product.values)


class Company(models.Model):
    id = id_field("co")
    name = models.CharField(max_length=150)
    time_zone = models.CharField(max_length=64, default="Europe/Paris")
    # The language of what the server adds to outgoing content.
    language = models.CharField(max_length=2, choices=settings.LANGUAGES, default="fr")
    products = models.JSONField(default=all_products)
    # Empty means the instance's limit.
    calls_per_minute = models.PositiveIntegerField(null=True, blank=True)
    calls_per_day = models.PositiveIntegerField(null=True, blank=True)
    # How long personal details stay in the journal and in finished actions.
    retention_months = models.PositiveSmallIntegerField(default=12)
    is_sample = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    suspended_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class CompanyOwned(models.Model):
    """A row that is read and written only inside `within(company_id)`."""

    company = models.ForeignKey(Company, on_delete=models.PROTECT, related_name="+")

    objects: ClassVar[CompanyManager[Self]] = CompanyManager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        claim(self)
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> tuple[int, dict[str, int]]:
        claim(self)
        return super().delete(*args, **kwargs)


class Member(CompanyOwned):
    """A removed member's row stays, for the records that name them. Coming back makes a new one."""

    id = id_field("mem")
    user = models.ForeignKey(User, on_delete=models.PROTECT, related_name="+")
    role = models.CharField(max_length=16, choices=Role)
    products = models.JSONField(default=list)
    created_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True, blank=True)

    history = CompanyHistory()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["company", "user"], condition=models.Q(removed_at=None), name="one_membership_per_company"
            )
        ]

    def __str__(self) -> str:
        return str(self.user)

    @property
    def is_active(self) -> bool:
        return self.removed_at is None and self.user.is_active and self.company.suspended_at is None

    @property
    def open_products(self) -> list[str]:
        return open_products(self.role, self.products, self.company.products)

    def may(self, right: Right) -> bool:
        return right in RIGHTS[self.role]
