"""Markdown from an agent: no raw HTML, links to http(s) only, and no image fetched until it is clicked."""

from collections.abc import Sequence
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext
from markdown_it import MarkdownIt
from markdown_it.token import Token

from events_app.rendering.code import highlight_block
from runreel.schema.values import Json


def web_url(value: Json) -> str:
    """The value if it is an http(s) URL, otherwise ""."""
    return value if isinstance(value, str) and value[:8].lower().startswith(("http://", "https://")) else ""


def _link_open(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return format_html('<a href="{}" target="_blank" rel="noopener noreferrer nofollow">', tokens[index].attrs["href"])


def _image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    image = tokens[index]
    button = '<button type="button" class="load-remote" data-remote="{0}" data-tag="img" title="{0}">{1} {2}</button>'
    return format_html(button, image.attrs["src"], gettext("Load image"), image.content)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(web_url(url))


_parser = _Parser(
    "js-default",
    {"breaks": True, "maxNesting": 20, "highlight": lambda code, language, _: highlight_block(code, language)},
)
_parser.add_render_rule("link_open", _link_open)
_parser.add_render_rule("image", _image)


def render_markdown(text: str) -> SafeString:
    return mark_safe(_parser.render(text))
