"""Every route of the URL resolver, and how to use it as a browser would."""

from dataclasses import dataclass, replace
from html.parser import HTMLParser
from urllib.parse import urlencode, urlsplit

import pytest
from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tests.generated.examples import PARAMETERS, USES, Use
from tests.generated.tables import undone


def _routes(patterns, namespace="", inherited=()):
    for each in patterns:
        parameters = (*inherited, *each.pattern.regex.groupindex)
        if isinstance(each, URLResolver):
            inner = f"{namespace}{each.namespace}:" if each.namespace else namespace
            yield from _routes(each.url_patterns, inner, parameters)
        else:
            assert each.name, f"Name the route {each.pattern}, so that the generated tests can reach it."
            yield namespace + each.name, parameters


ROUTES = dict(_routes(get_resolver().url_patterns))


@dataclass(frozen=True)
class Page:
    label: str
    route: str
    use: Use

    def __str__(self):
        return self.label

    def using(self, **changes):
        return replace(self, use=replace(self.use, **changes))

    @property
    def parameters(self):
        known = PARAMETERS | self.use.path
        for name in ROUTES[self.route]:
            if name not in known and not name.endswith("_id"):
                pytest.fail(f'Add "{name}" to PARAMETERS in tests/generated/examples.py.', pytrace=False)
        return {name: known.get(name, f"${name}") for name in ROUTES[self.route]}

    def url(self, company, more=None, **swapped):
        query = urlencode((more or {}) | company.fill(self.use.query, **swapped), doseq=True)
        return reverse(self.route, kwargs=company.fill(self.parameters, **swapped)) + (query and f"?{query}")

    def browser(self, company):
        client = Client(headers={"Accept-Language": "en"})
        if self.use.who:
            client.cookies[settings.SESSION_COOKIE_NAME] = company.sessions[self.use.who]
        return client

    def form(self, company):
        """What its form holds when the page opens, or None if nothing shows that it takes a POST."""
        if self.label not in company.forms:
            page = PAGES[self.label]
            with undone():
                response = page.get(company)
            found = _Form(response).fields
            company.forms[self.label] = {} if found is None and response.status_code == 405 else found
        return company.forms[self.label]

    def fields(self, company, **swapped):
        return (self.form(company) or {}) | company.fill(self.use.fields, **swapped)

    def get(self, company, more=None, **swapped):
        return self.browser(company).get(self.url(company, more, **swapped))

    def post(self, company, **swapped):
        return self.browser(company).post(self.url(company, **swapped), self.fields(company, **swapped))


def _pages():
    assert not (gone := {label.split()[0] for label in USES} - ROUTES.keys()), f"USES names no route: {gone}"
    for route in sorted(ROUTES):
        uses = {label: use for label, use in USES.items() if label.split()[0] == route}
        for label, use in (uses or {route: Use()}).items():
            yield label, Page(label, route, use)


PAGES = dict(_pages())
every_page = pytest.mark.parametrize("page", PAGES.values(), ids=str)
# One use of each address, for the tests that fill in no form.
ADDRESSES = list({(page.route, str(page.use.path), str(page.use.query)): page for page in PAGES.values()}.values())


class _Form(HTMLParser):
    """The fields of the forms that a page posts to itself."""

    def __init__(self, response):
        super().__init__()
        self.path, self.fields, self.inside, self.select = response.request["PATH_INFO"], None, False, None
        self.feed("" if response.streaming else response.text)

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag == "form":
            self.inside = has.get("method") == "post" and urlsplit(has.get("action") or "").path in ("", self.path)
            self.fields = (self.fields or {}) if self.inside else self.fields
        elif not self.inside:
            return
        elif tag == "select":
            self.select = has["name"]
        elif tag == "option" and ("selected" in has or self.select not in self.fields):
            self.fields[self.select] = [has["value"]]
        elif tag == "input" and "name" in has and (has.get("type") not in ("checkbox", "radio") or "checked" in has):
            self.fields.setdefault(has["name"], []).append(has.get("value", "on" if "checked" in has else ""))

    def handle_endtag(self, tag):
        self.inside &= tag != "form"
