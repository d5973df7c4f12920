"""Another company's id looks like a missing one, its words never show, and its rows never change."""

import re

import pytest
from django.http import QueryDict

from apps.gate.operation import OPERATIONS
from tests.generated.calls import DOORS, ID, call, example_of, without_ids
from tests.generated.examples import FILTERS
from tests.generated.furnishing import ROLES
from tests.generated.pages import ADDRESSES, every_page
from tests.generated.tables import snapshot, tables_of, undone

MARKER = "zzrival"


def references(example):
    return sorted(set(re.findall(r"\$(\w+_id|seq|address)\b", str(example))))


def missing_like(value):
    """It sorts beside `value`, so that it means the same as a cursor."""
    if value.isdigit():
        return value + "000"
    if "@" in value:
        return f"nobody.{value}"
    return value[:-1] + ("1" if value.endswith("0") else "0")


class Border:
    def __init__(self, theirs):
        cast = theirs.cast
        self.theirs, self.users = theirs, {cast.member(role).user_id for role in ROLES}
        self.rows = self.their_rows()
        self.ids = set(ID.findall(str(self.rows)))

    def their_rows(self):
        company_id = self.theirs.cast.company.id
        return {(table, row) for table, row in snapshot() if self._is_theirs(table, dict(row), company_id)}

    def _is_theirs(self, table, row, company_id):
        if "company_id" in row:
            return row["company_id"] == company_id
        return row.get("id") == company_id or row.get("id" if table == "tenancy_user" else "user_id") in self.users

    def hold(self, request, sent=""):
        """Returns the answer. Only what was `sent` may come back."""
        with undone():
            answer = request()
            assert not tables_of(self.their_rows() ^ self.rows), "Another company's rows changed."
        text = f"{answer.headers}{body_of(answer)}" if hasattr(answer, "headers") else str(answer)
        text = text.replace(sent, "") if sent else text
        assert MARKER not in text.lower()
        assert not self.ids & set(ID.findall(text))
        return answer

    def cross(self, request, name, seen):
        real = self.theirs.values[name]
        missing = missing_like(real)
        crossing = self.hold(lambda: request(**{name: real}), real)
        with undone():
            lost = request(**{name: missing})
        alike = [without_ids(seen(answer).replace(missing, real)) for answer in (crossing, lost)]
        assert alike[0] == alike[1], f"Another company's {name} does not look like a missing one."


@pytest.fixture(scope="module")
def border(theirs):
    return Border(theirs)


def body_of(response):
    """A download can be read only once."""
    if not hasattr(response, "body"):
        response.body = response.getvalue().decode(errors="replace")
    return response.body


def on_screen(response):
    assert response.status_code < 500
    return f"{response.status_code} {response.get('Location')} {re.sub('<[^>]*>', '', body_of(response))}"


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operation_reaches_nothing_of_another_company(ours, border, operation, door):
    border.hold(lambda: call(ours, door, operation))
    for name in references(example_of(operation)):
        border.cross(lambda **swapped: call(ours, door, operation, **swapped), name, str)


@every_page
def test_a_page_reaches_nothing_of_another_company_by_path_or_form(ours, border, page):
    if page.form(ours) is not None:
        border.hold(lambda: page.post(ours))
    in_address = references([page.parameters, page.use.query])
    for name in in_address:
        border.cross(lambda **swapped: page.get(ours, **swapped), name, on_screen)
    for name in {*in_address, *references(page.use.fields)}:
        border.cross(lambda **swapped: page.post(ours, **swapped), name, on_screen)


@pytest.mark.parametrize("page", ADDRESSES, ids=str)
def test_a_page_reaches_nothing_of_another_company_by_filter_or_cursor(ours, border, page, monkeypatch):
    asked = []
    with monkeypatch.context() as patch:
        for method in ("__getitem__", "getlist"):
            patch.setattr(QueryDict, method, _noting(getattr(QueryDict, method), asked))
        query = border.hold(lambda: page.get(ours)).wsgi_request.GET
    # The middleware reads `company` before any view, so one page stands for all.
    left_out = {None} if page.route == "home" else {None, "company"}
    for name in sorted({name for read, name in asked if read is query} - left_out):
        assert name in FILTERS, f'Add "{name}" to FILTERS in tests/generated/examples.py.'
        for example in FILTERS[name]:
            filtered = page.using(query=page.use.query | {name: example})
            if (name, example) == ("cursor", "$seq"):  # A number is a place in our own list, and no other equals it.
                border.hold(lambda on=filtered: on.get(ours, seq=border.theirs.values["seq"]))
                continue
            border.cross(lambda on=filtered, **swapped: on.get(ours, **swapped), *references(example), on_screen)


def _noting(method, asked):
    def noted(query, name, *args, **kwargs):
        asked.append((query, name))
        return method(query, name, *args, **kwargs)

    return noted
