import html
import re
from datetime import UTC, datetime

import pytest
from django import forms
from django.template import engines
from django.template.loader import render_to_string
from django.test import RequestFactory
from django.utils import timezone
from django_cotton.compiler_regex import CottonCompiler
from hypothesis import given
from hypothesis import strategies as st

from apps.console import navigation
from apps.core.forms import showing_refusals
from apps.core.paging import Page, page
from apps.core.refusal import Code, Refusal
from apps.core.templatetags.visible import visible
from apps.tenancy.models import Member, User
from apps.tenancy.roles import Role

MARKUP = '"><script>x</script>'


class NameForm(forms.Form):
    name = forms.CharField(max_length=3)
    version = forms.CharField(widget=forms.HiddenInput, required=False)


def request_of(member, path="/"):
    request = RequestFactory().get(path)
    request.member = member
    return request


def draw(source, request=None, **context):
    return engines["django"].from_string(CottonCompiler().process(source)).render(context, request)


@pytest.mark.parametrize(
    "point",
    [0, 9, 13, 0x7F, 0xA0, 0xAD, 0x34F, 0x200B, 0x2028, 0x202E, 0x2800, 0x3164, 0xD800, 0xFE0F, 0xE0041, 0xE0100],
)
def test_a_character_that_draws_nothing_is_shown_by_its_code(point):
    assert visible(f"a{chr(point)}b") == f'a<mark class="unseen">U+{point:04X}</mark>b'


def test_ordinary_text_stays_as_it_is():
    text = "Élise, ça va ?\n\n  مرحبا 你好 🙂 e\u0301"
    assert visible(text) == text


@given(st.text())
def test_visible_text_is_whole_and_holds_no_markup_of_its_own(text):
    mark = r'<mark class="unseen">U\+([0-9A-F]+)</mark>'
    shown = re.sub(mark, lambda found: chr(int(found[1], 16)), visible(text + MARKUP))
    assert "<" not in shown
    assert html.unescape(shown) == text + MARKUP


@pytest.mark.parametrize(
    "source",
    [
        '<c-button name="n" :value="text">Go</c-button>',
        '<c-button name="n" value="{{ text }}">Go</c-button>',
        '<c-button :href="text">Go</c-button>',
        '<c-page :title="text" :lead="text" />',
        '<c-page title="{{ text }}" />',
        '<c-card :title="text" :id="text" />',
        '<c-snippet :text="text" />',
        '<c-mail :sender="text" :to="text" :subject="text" :body="text" />',
    ],
)
def test_components_escape_text_exactly_once(source):
    shown = draw(source, text=MARKUP)
    assert "<script>x" not in shown
    assert "&quot;&gt;&lt;script&gt;x" in shown


def test_a_component_ignores_page_variables_that_share_its_attribute_names():
    assert "leak" not in draw("<c-card><c-button>Go</c-button></c-card>", title="leak", href="leak", actions="leak")


def test_a_form_posts_its_token_and_the_company_that_it_shows(acme):
    shown = draw('<c-form submit="Save" />', request_of(acme.admin))
    assert 'name="csrfmiddlewaretoken"' in shown
    assert f'name="company" value="{acme.company.id}"' in shown


@pytest.mark.parametrize("content", ["", '<c-field :field="form.name" /><c-field :field="form.version" />'])
def test_a_refused_form_keeps_the_input_and_links_to_the_field(content):
    shown = draw(f'<c-form :form="form">{content}</c-form>', request_of(None), form=NameForm({"name": "Too long"}))
    assert 'value="Too long"' in shown
    assert 'href="#id_name"' in shown
    assert 'id="id_name_error"' in shown
    assert shown.count('name="version"') == 1


@pytest.mark.parametrize(("code", "field"), [(Code.CONFLICT, "name"), (Code.FORBIDDEN, "__all__")])
def test_a_refusal_becomes_an_error_of_the_form(code, field):
    form = NameForm({"name": "Al"})
    with showing_refusals(form, {Code.CONFLICT: "name"}):
        raise Refusal(code, "%(name)s is taken.", name="Al")
    assert form.errors == {field: ["Al is taken."]}


def test_a_time_is_shown_in_the_zone_in_force():
    with timezone.override("Europe/Paris"):
        assert "2 Jul 2026, 01:30" in draw('<c-time :at="at" />', at=datetime(2026, 7, 1, 23, 30, tzinfo=UTC))


def test_the_pager_keeps_the_filters():
    shown = draw('<c-pager :page="page" />', request_of(None, "/list?state=done&cursor=9"), page=Page([], "4"))
    assert 'href="?state=done&amp;cursor=4"' in shown
    assert 'href="/list?state=done"' in shown


@pytest.mark.parametrize("name", ["400", "403", "403_csrf", "404", "500"])
def test_error_pages_need_no_request(name):
    assert "<h1>" in render_to_string(f"{name}.html")


@pytest.mark.parametrize("signed_in", [True, False])
def test_a_refusal_is_shown_with_the_stop_button_to_members_only(acme, signed_in):
    context = {"refusal": Refusal(Code.FORBIDDEN, "Ask an Admin.")}
    shown = render_to_string("refused.html", context, request_of(acme.user if signed_in else None))
    assert "Ask an Admin." in shown
    assert ("Stop everything" in shown) is signed_in


class TestPaging:
    @pytest.mark.parametrize("limit", [1, 2, 3, 4, 5])
    def test_pages_hold_every_row_once_newest_first(self, acme, limit, django_assert_num_queries):
        pages = [page(Member.objects.all(), None, limit)]
        while pages[-1].next_cursor:
            with django_assert_num_queries(1):
                pages.append(page(Member.objects.all(), pages[-1].next_cursor, limit))
        assert [row for each in pages for row in each.items] == [acme.compliance, acme.user, acme.developer, acme.admin]
        assert pages[-1].items

    def test_values_are_paged_by_a_number(self, acme):
        first = page(User.objects.values("id"), None, 3)
        second = page(User.objects.values("id"), first.next_cursor, 3)
        assert second == ([{"id": acme.admin.user_id}], None)

    @pytest.mark.parametrize("cursor", ["\0", "-1", "9" * 19, "٣", "1\n", "mem_short", "\ud800"])
    @pytest.mark.parametrize("model", [Member, User])
    def test_a_malformed_cursor_is_refused(self, acme, model, cursor):
        with pytest.raises(Refusal) as refused:
            page(model.objects.all(), cursor)
        assert refused.value.code == Code.INVALID_ARGUMENTS


class TestNavigation:
    @pytest.fixture(autouse=True)
    def _urls_spell_their_names(self, monkeypatch):
        monkeypatch.setattr(navigation, "reverse", lambda name, args: "/".join(["", name, *args]))

    def links(self, member, path="/"):
        sections = navigation.navigation(request_of(member, path))["navigation"]()
        return {link["url"]: link.get("current") for section in sections for link in section["links"]}

    @pytest.mark.parametrize(
        ("url", "roles"),
        [
            ("/mailboxes:list", {"admin"}),
            ("/mail:compose", {"admin", "developer", "user"}),
            ("/team", {"admin", "developer", "compliance"}),
            ("/acceptances", {"admin", "compliance"}),
            ("/policy/media", {"admin", "developer", "compliance"}),
        ],
    )
    def test_each_role_is_offered_what_it_may_open(self, acme, url, roles):
        assert {role for role in Role.values if url in self.links(acme.member(role))} == roles

    def test_a_user_sees_only_the_products_opened_to_them(self, acme):
        acme.user.products = ["lead"]
        assert [url for url in self.links(acme.user) if "product-" in url or "mail" in url] == ["/product-journal/lead"]

    def test_nobody_sees_a_product_that_the_company_lacks(self, acme):
        acme.compliance.company.products = ["mail"]
        assert [url for url in self.links(acme.compliance) if "policy" in url] == ["/policy/mail"]

    def test_a_detail_page_marks_its_list_as_current(self, acme):
        assert [url for url, current in self.links(acme.admin, "/team/mem_1").items() if current] == ["/team"]
