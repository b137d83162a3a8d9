"""Every marked string is translated. They are found without GNU gettext, which a checkout need not have."""

import ast
import re
from pathlib import Path

import pytest
from babel.messages.pofile import read_po
from django.conf import settings
from django.utils.translation import templatize, to_locale

ROOT = Path(__file__).parents[2]
PACKAGES = ("runreel", "*_app", "replay_project")
MARKER = re.compile(r"_|(?P<has_context>n?p)?n?gettext(_lazy|_noop)?")
STRING = r"""u?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
CALL_IN_TEMPLATE = re.compile(rf"\b(?:_|n?p?gettext)\({STRING}(?:, {STRING})*")
LANGUAGES = [code for code, _ in settings.LANGUAGES if code != settings.LANGUAGE_CODE]


def marked_in_python(source):
    """Each as its context and its id."""
    for node in ast.walk(ast.parse(source)):
        name = isinstance(node, ast.Call) and getattr(node.func, "id", getattr(node.func, "attr", ""))
        if marker := name and MARKER.fullmatch(name):
            texts = [getattr(argument, "value", None) for argument in node.args]
            context, text, *_ = texts if marker["has_context"] else (None, *texts)
            if isinstance(text, str):
                yield context, text


def marked_in_template(source):
    return marked_in_python("\n".join(f"{call})" for call in CALL_IN_TEMPLATE.findall(templatize(source))))


def marked_in_source():
    modules = (path.read_text() for package in PACKAGES for path in ROOT.glob(f"{package}/**/*.py"))
    templates = (path.read_text() for path in ROOT.glob("templates/**/*.*"))
    return {
        *(each for source in modules if "gettext" in source for each in marked_in_python(source)),
        *(each for source in templates for each in marked_in_template(source)),
    }


@pytest.fixture(params=LANGUAGES)
def catalogue(request):
    locale = to_locale(request.param)
    with (settings.LOCALE_PATHS[0] / locale / "LC_MESSAGES/django.po").open("rb") as file:
        return read_po(file, locale, abort_invalid=True)


def test_each_way_to_mark_a_string_is_seen():
    python = "_('a'); ngettext('b', 'bs', 2); translation.pgettext_lazy('verb', 'c'); _(label); other('d')"
    assert set(marked_in_python(python)) == {(None, "a"), (None, "b"), ("verb", "c")}
    template = """{% translate "It's 5%" %} {{ a|default:_("b") }} gettext('c')
        {% blocktranslate count n=2 %}{{ n }} step{% plural %}{{ n }} steps{% endblocktranslate %}"""
    assert {text for _, text in marked_in_template(template)} == {"It's 5%%", "b", "%(n)s step"}


def test_the_catalogue_has_every_marked_string(catalogue):
    missing = sorted(text for context, text in marked_in_source() if not catalogue.get(text, context))
    assert missing == [], "Run makemessages, as docs/contributing.md says."


def test_no_translation_is_empty_or_fuzzy_or_has_other_placeholders(catalogue):
    def is_done(message):
        return all(message.string if message.pluralizable else [message.string]) and not message.fuzzy

    assert [message.id for message in catalogue if message.id and not is_done(message)] == []
    assert [(message.id, errors) for message, errors in catalogue.check()] == []
