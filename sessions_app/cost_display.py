"""A cost on a page."""

from django.utils.html import format_html
from django.utils.translation import gettext

from runreel.schema.figures import format_dollars


def cost_html(cost: float | None, is_partial: object = False) -> str:
    return format_html("{}{}", format_dollars(cost), partial_mark(is_partial and cost is not None))


def partial_mark(is_partial: object) -> str:
    if not is_partial:
        return ""
    why = gettext("This leaves out a call or a charge whose tokens or price are unknown.")
    return format_html(' <small class="partial"><abbr title="{}">{}</abbr></small>', why, gettext("partial"))
