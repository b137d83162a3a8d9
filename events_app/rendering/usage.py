"""A model call's usage and cost, for its panel."""

from django.utils.translation import gettext_lazy as _

from events_app.db.prices import own_prices
from runreel.analysis.calls import MODEL, Call, cost_of, inner_calls_of, update_call, usage_in
from runreel.messages import pricing
from runreel.schema.events import EventData
from runreel.schema.values import Record

_MOST_INNER_CALLS = 50
_DETAILS = {
    "cacheWrite1hTokens": _("Cached for an hour"),
    "outputReasoningTokens": _("Reasoning tokens"),
    "inputAudioTokens": _("Audio tokens in"),
    "outputAudioTokens": _("Audio tokens out"),
    "inputImageTokens": _("Image tokens in"),
    "outputImageTokens": _("Image tokens out"),
    "webSearches": _("Web searches"),
    "storageSearches": _("File searches"),
    "audioSeconds": _("Seconds of audio"),
    "inputDocumentPages": _("Pages read"),
    "unexplainedTokens": _("Other tokens"),
}
_SOURCES = {
    pricing.REPORTED: _("Reported cost"),
    pricing.OWN_PRICE: _("Cost at this server's price"),
    pricing.SENDERS_ESTIMATE: _("The agent's own estimate"),
}
_LACKS = {
    pricing.NO_MODEL_PRICE: _("A model here has no known price. An admin can set one under Model prices."),
    pricing.NO_TOKENS: _("Some or all of this call's tokens were not reported, so they have no price."),
    pricing.NO_UNIT_PRICE: _("Something that this call used has no known price."),
    pricing.NO_TIER_PRICE: _("This tier, speed or region has no known price, so the standard one is used."),
}


def usage_figures(event: EventData, started: int) -> Record:
    call, own = Call(0, 0, MODEL, 0, started), own_prices()
    update_call(call, event)
    usage, cost = usage_in(call), cost_of(call, own)
    return {
        "usage": usage,
        "usage_details": [(label, usage.get(name)) for name, label in _DETAILS.items() if name in usage],
        "cost": cost,
        "cost_label": _SOURCES.get(cost.source or "", _("Estimated cost")),
        "cost_note": _("The log gives only the whole run's tokens. They are on its last call.")
        if "countedElsewhere" in usage
        else _LACKS.get(cost.lacks),
        "inner_calls": inner_calls_of(call, own)[:_MOST_INNER_CALLS],
    }
