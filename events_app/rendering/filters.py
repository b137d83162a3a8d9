"""Template filters, available in every template."""

from collections.abc import Callable
from functools import cache

from django import template
from django.conf import settings
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext_lazy as _

from events_app.rendering.code import highlight_block
from events_app.rendering.labels import source_name
from events_app.rendering.markdown import render_markdown, web_url
from runreel.analysis.mcp_names import readable_name
from runreel.messages.usage_sources import usage_of
from runreel.schema import figures, values
from runreel.schema.values import Json
from sessions_app.cost_display import cost_html, partial_mark

_FINDING_NAMES = {
    "failure": _("failed"),
    "loop": _("loop"),
    "slow": _("slow"),
    "unanswered": _("no result"),
    "gap": _("gaps"),
    "stale": _("stale"),
}

register = template.Library()
register.filter("web_url", web_url)
register.filter("amount", figures.format_count)
register.filter("tool_name", readable_name)
register.filter("source_name", source_name)
register.filter("usage", usage_of)
register.filter("dollars", cost_html)
register.filter("partial_mark", partial_mark)


@register.filter
def markdown(value: Json) -> SafeString:
    return render_markdown(values.as_text(value, indent=2))


@register.filter
def line(value: Json, limit: int = 200) -> str:
    return values.one_line(values.as_text(value), limit)


@register.filter
def highlighted(code: str, language: str) -> SafeString:
    return highlight_block(code, language)


@register.filter
def duration(ms: Json) -> str:
    count = values.as_count(ms)
    return "" if count is None else figures.format_duration(count)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"/></svg>', name)


@register.simple_tag
def seek_buttons(name: str, seqs: list[int], current: int) -> SafeString:
    """Numbered. Each editor panel has dozens, which in a template's loop would be a third of its time."""
    label, marked = escape(name), ' aria-current="true"'
    return mark_safe(
        "".join(
            f'<button type="button" data-seek="{seq:d}" aria-label="{label} {number}"{marked * (seq == current)}>'
            f"{number}</button>"
            for number, seq in enumerate(seqs, 1)
        )
    )


@register.simple_tag
@cache
def asset(name: str) -> str:
    """A built file's URL, which changes with the file so that no browser runs an old script against a new server."""
    path = settings.ASSETS_DIR / f"static/dist/{name}"
    return f"{settings.STATIC_URL}dist/{name}?v={int(path.stat().st_mtime):x}"


@register.filter
def pairs(mapping: Json) -> list[tuple[str, Json]]:
    """`mapping.items` in a template would find a key named "items" first."""
    return list(values.as_dict(mapping).items())


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}"


@register.filter
def in_unit(figure: float | None, unit: str) -> str:
    """A figure that may be negative, by its unit or its name in the API."""
    if figure is None:
        return "–"
    formats: dict[str, Callable[[float], str]] = {
        "percent": percent,
        "dollars": figures.format_dollars,
        "costUsd": figures.format_dollars,
        "durationMs": lambda ms: duration(round(ms)),
        "number": lambda number: f"{number:,.0f}" if number >= 100 else f"{number:.3g}",
    }
    return "−" * (figure < 0) + formats.get(unit, figures.format_count)(abs(figure))


@register.filter
def score_value(value: Json) -> str:
    if isinstance(value, bool):
        return str(_("Yes") if value else _("No"))
    return (f"{value:.4g}" if abs(value) < 100 else f"{value:.1f}") if isinstance(value, float) else str(value)


@register.filter
def finding_name(kind: str) -> str:
    return str(_FINDING_NAMES[kind])
