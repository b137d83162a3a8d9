"""The share page, the share dialog and the gallery."""

from csp.decorators import csp_replace
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from events_app.pages.player import render_player
from events_app.search.snippets import terms_in
from runreel.errors import NotAllowed
from sessions_app.access import access_session_to_share, caller_of, may_share
from sessions_app.api.base import base_url
from sessions_app.models import Session
from sessions_app.writing import write_transaction
from sharing_app import dialog, gallery, previews
from sharing_app.access import access_link, main_link, open_shared, previewed_link, replay_of
from sharing_app.forms import LinkForm, NewLinkForm, form_for
from sharing_app.models import Mode, ShareLink

_GALLERY_PAGE = 24


@require_safe
@never_cache
@xframe_options_exempt
@csp_replace({"frame-ancestors": None})  # type: ignore[arg-type]
def share(request: HttpRequest, id: str) -> HttpResponse:
    name = id.rstrip("/")
    if request.GET.get("preview") and request.user.is_authenticated:
        return _preview(request, name)
    link = access_link(name, request.GET.get("key", ""))
    if "transcript" not in request.GET:
        with write_transaction():
            ShareLink.objects.filter(pk=link.pk).update(views=F("views") + 1)
    response = render_player(request, replay_of(link), share_url=f"{base_url(request)}{link.path}")
    response["Referrer-Policy"] = "no-referrer"
    if link.mode != Mode.PUBLIC:
        response["X-Robots-Tag"] = "noindex, nofollow"
    return response


def _preview(request: HttpRequest, name: str) -> HttpResponse:
    replay, which = open_shared(request, name), request.GET["preview"]
    link = previewed_link(replay.session, which)
    may_copy = link.is_live and may_share(caller_of(request), replay.session.project_id)
    share_url = f"{base_url(request)}{link.path}" if may_copy else None
    is_unsaved = which.startswith(previews.PREFIX)
    response = render_player(request, replay, is_preview=True, is_unsaved=is_unsaved, share_url=share_url)
    response["X-Frame-Options"] = "DENY"
    return response


@login_required
@never_cache
def sharing(request: HttpRequest, id: str) -> HttpResponse:
    """A page of its own, which the player shows in a dialog."""
    caller = caller_of(request)
    try:
        session = access_session_to_share(caller, id)
    except NotAllowed:
        return render(request, "sharing/not_allowed.html", status=403)
    if request.method != "POST":
        outcome = dialog.OUTCOMES.get(request.GET.get("done", ""))
        return _render_dialog(request, session, outcome=outcome, outcome_link=request.GET.get("link"))
    try:
        return redirect(dialog.carry_out(session, caller, request.POST))
    except dialog.FormRefused as refusal:
        is_stale = any(refusal.form.has_error(name, "conflict") for name in refusal.form.fields)
        return _render_dialog(request, session, refusal.form, status=409 if is_stale else 400)
    except Http404:
        problem = gettext("Not saved: that link has been revoked since you opened this page.")
        return _render_dialog(request, session, status=409, problem=problem)


def _render_dialog(
    request: HttpRequest, session: Session, refused: LinkForm | None = None, status: int = 200, **context: object
) -> HttpResponse:
    main = main_link(session)
    listed = [main, *session.links.filter(is_main=False).order_by("pk")]
    forms = [form_for(link) for link in listed]
    # The form that was refused takes the place of its blank twin.
    *forms, new_form = (
        refused if refused and refused.prefix == form.prefix else form for form in (*forms, NewLinkForm(main))
    )
    page = {
        "session": session,
        "main": main,
        "live_count": sum(link.is_live for link in listed),
        "base_url": base_url(request),
        "time_zone": timezone.get_current_timezone_name(),
        "forms": forms,
        "new_form": new_form,
        "open_form": refused or (forms[0] if len(forms) == 1 else None),
        "changes": session.sharing_changes.all()[:20],
    }
    return render(request, "sharing/settings.html", page | context, status=status)


@require_safe
@never_cache
def explore(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "")[:200]
    terms = terms_in(query)
    page = Paginator(gallery.entries(terms), _GALLERY_PAGE).get_page(request.GET.get("page"))
    hits = gallery.first_hits(list(page), terms)
    cards = [(entry, *hits.get(entry.pk, (None, None))) for entry in page]
    return render(request, "sharing/explore.html", {"query": query, "page": page, "cards": cards})
