import pytest

from tools.translations import extract_messages, problems, update

HEADER = 'msgid ""\nmsgstr ""\n"Language: fr\\n"\n"Content-Type: text/plain; charset=utf-8\\n"\n\n'


@pytest.fixture
def messages_of(tmp_path):
    def extract(name, text):
        path = tmp_path / name
        path.parent.mkdir()
        path.write_text(text)
        return extract_messages(tmp_path)

    return extract


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("""<p>\n    <b>{% translate "It's 100%" %}\n  </b>""", "It's 100%%"),
        ("{% blocktranslate trimmed %}\n  Hello\n  {{ name }}\n{% endblocktranslate %}", "Hello %(name)s"),
        ("{% blocktranslate count n=n %}One{% plural %}Many{% endblocktranslate %}", ("One", "Many")),
        ("""<c-card title="{% translate 'Café' %}" />""", "Café"),
        ("""<c-card title="{{ _("Save") }}" />""", "Save"),
        ("""<c-card :title="_('Save (now)')" />""", "Save (now)"),
    ],
)
def test_template_messages_are_found(messages_of, source, expected):
    assert [message.id for message in messages_of("templates/page.html", source) if message.id] == [expected]


def test_the_check_names_what_is_missing_untranslated_or_broken(messages_of, tmp_path):
    messages = messages_of("apps/a.py", "_('Done'), gettext_lazy('New'), _('Empty'), _('Hi %(name)s')")
    catalogue = tmp_path / "django.po"
    catalogue.write_text(
        HEADER + 'msgid "Done"\nmsgstr "Fait"\n\nmsgid "Empty"\nmsgstr ""\n\n'
        'msgid "Hi %(name)s"\nmsgstr "Salut %(nom)s"\n'
    )
    missing, untranslated, broken = problems(catalogue, messages)
    assert (missing, untranslated) == ("missing: 'New'", "untranslated: 'Empty'")
    assert "nom" in broken


def test_an_update_keeps_translations_and_drops_guesses_and_leftovers(messages_of, tmp_path):
    catalogue = tmp_path / "django.po"
    catalogue.write_text(
        HEADER + 'msgid "Done"\nmsgstr "Fait"\n\nmsgid "Gone"\nmsgstr "Parti"\n\n'
        '#, fuzzy\nmsgid "Unsure"\nmsgstr "Bof"\n'
    )
    update(catalogue, messages_of("apps/a.py", "_('Done'), _('Unsure')"))
    text = catalogue.read_text()
    assert '#: apps/a.py\nmsgid "Done"\nmsgstr "Fait"' in text
    assert [word for word in ("Parti", "Bof", "fuzzy") if word in text] == []
