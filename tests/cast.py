"""The fixed cast: a company with one member of each role."""

from dataclasses import dataclass

from django.test import Client

from apps.accounts.second_factor import is_enrolled
from apps.grants.accepting import Consent, accept
from apps.grants.changing import change_settings
from apps.grants.connections import create_with_key
from apps.grants.vocabulary import scopes_open_to
from apps.grants.warnings import warning_for
from apps.jobs import running
from apps.jobs.models import Job, JobState
from apps.tenancy.actor import Actor, Door
from apps.tenancy.models import Company, Member, User
from apps.tenancy.roles import Product, Role
from apps.tenancy.scoping import across_companies, within
from tests.ai import Ai
from tests.second_factor import enrol, fresh_code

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


def loosen(admin, wanted):
    """Has the Admin read the warning and accept it."""
    if not is_enrolled(admin.user):
        enrol(admin.user)
    with within(admin.company_id):
        seal = warning_for(admin, wanted).seal
    return accept(actor(admin), wanted, Consent(seal, True, admin.user.name, fresh_code(admin.user)))


def connect(cast, member=None, scopes=None, name="Assistant"):
    """An AI of the Developer's with every scope open to them, on `click`, unless told otherwise."""
    member = member or cast.developer
    scopes = scopes_open_to(member.role, member.open_products) if scopes is None else scopes
    connection, changed, key = create_with_key(actor(member), name, dict.fromkeys(scopes, True))
    if sensitive := changed.to_accept or changed.requested:
        loosen(cast.admin, sensitive)
    return Ai(connection.id, key)


def let_alone(cast, ai, effect="send", product="mail", cap=None):
    """Opens both levels. `cap` is the product's."""
    alone = {f"{effect}.mode": "alone"}
    wanted = {product: alone | ({} if cap is None else {f"{effect}.cap": cap}), ai.id: alone}
    return loosen(cast.admin, change_settings(actor(cast.admin), wanted).to_accept)


def run_jobs():
    """Does the worker's part, for every job that is due."""
    with across_companies():
        waiting = set(Job.objects.filter(state=JobState.QUEUED).values_list("company_id", "kind"))
    for company_id, kind in waiting:
        while running.run_next(company_id, kind):
            pass
