"""The share page, the share dialog and the gallery."""

from csp.decorators import csp_replace
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from events_app.pages.player import render_player
from events_app.search.snippets import terms_in
from runreel.errors import InvalidInput, RunreelError
from runreel.schema.values import as_count
from sessions_app.access import access_session, caller_of
from sessions_app.api.base import base_url
from sessions_app.models import Session
from sessions_app.writing import write_transaction
from sharing_app import gallery, links
from sharing_app.access import access_link, main_link, open_shared, replay_of
from sharing_app.forms import NewLinkForm, SharingForm
from sharing_app.models import Mode, ShareLink

_GALLERY_PAGE = 24


@require_safe
@never_cache
@xframe_options_exempt
@csp_replace({"frame-ancestors": None})  # type: ignore[arg-type]
def share(request: HttpRequest, id: str) -> HttpResponse:
    name = id.rstrip("/")
    if request.GET.get("preview") and request.user.is_authenticated:
        response = render_player(request, open_shared(request, name), is_preview=True)
        response["X-Frame-Options"] = "DENY"
        return response
    link = access_link(name, request.GET.get("key", ""))
    if "transcript" not in request.GET:
        with write_transaction():
            ShareLink.objects.filter(pk=link.pk).update(views=F("views") + 1)
    response = render_player(request, replay_of(link), share_url=f"{base_url(request)}{link.path}")
    response["Referrer-Policy"] = "no-referrer"
    if link.mode != Mode.PUBLIC:
        response["X-Robots-Tag"] = "noindex, nofollow"
    return response


@login_required
@never_cache
def sharing(request: HttpRequest, id: str) -> HttpResponse:
    """A page of its own, which the player shows in a dialog."""
    session = access_session(caller_of(request), id)
    context = {}
    if request.method == "POST":
        try:
            _carry_out(request, session)
            context["saved"] = gettext("Saved.")
        except RunreelError as error:
            context["problem"] = str(error)
    main = main_link(session)
    page = {
        "session": session,
        "main": main,
        "base_url": base_url(request),
        "form": SharingForm(main),
        "new_link": NewLinkForm(main, prefix="new"),
        "links": session.links.filter(is_main=False).order_by("pk"),
        "changes": session.sharing_changes.all()[:20],
    }
    return render(request, "sharing/settings.html", page | context, status=400 if "problem" in context else 200)


def _carry_out(request: HttpRequest, session: Session) -> None:
    caller, sent = caller_of(request), request.POST
    if "rotate" in sent:
        links.rotate(session, as_count(sent["rotate"]), caller)
    elif "revoke" in sent:
        links.revoke(session, as_count(sent["revoke"]) or 0, caller)
    else:
        form = NewLinkForm(main_link(session), sent, "new") if "add" in sent else SharingForm(main_link(session), sent)
        if not form.is_valid():
            raise InvalidInput(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
        (links.add_link if "add" in sent else links.set_sharing)(session, caller, form.link_fields())


@require_safe
@never_cache
def explore(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "")[:200]
    terms = terms_in(query)
    page = Paginator(gallery.entries(terms), _GALLERY_PAGE).get_page(request.GET.get("page"))
    hits = gallery.first_hits(list(page), terms)
    cards = [(entry, *hits.get(entry.pk, (None, None))) for entry in page]
    return render(request, "sharing/explore.html", {"query": query, "page": page, "cards": cards})
