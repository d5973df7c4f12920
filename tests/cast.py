"""The fixed cast: a company with one member of each role."""

from dataclasses import dataclass

from django.test import Client

from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Company, Member, User
from apps.tenancy.roles import Product, Role
from apps.tenancy.scoping import within

PASSWORD = "correct horse battery staple"


@dataclass
class Cast:
    company: Company
    admin: Member
    developer: Member
    user: Member
    compliance: Member

    def member(self, role):
        return getattr(self, str(role))


def make_cast(name):
    company = Company.objects.create(name=name.title(), language="en")
    with within(company.id):
        members = {
            role.value: Member.objects.create(
                user=User.objects.create_user(f"{role.value}@{name}.example", PASSWORD, name=f"{name} {role.value}"),
                role=role,
                products=Product.values,
            )
            for role in Role
        }
    return Cast(company, **members)


def actor(member):
    return Actor(member.company_id, member.id, door=Door.PAGE, ip="203.0.113.7", browser="Test browser")


def signed_in(member):
    client = Client()
    client.force_login(member.user)
    return client
