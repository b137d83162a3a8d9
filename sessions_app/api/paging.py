"""How every list of the API says that there is more, and where."""

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from runreel.schema.values import Record
from sessions_app.api.base import base_url


class Page(serializers.Serializer):
    hasMore = serializers.BooleanField()
    next = serializers.URLField(allow_null=True)


def page_links(request: Request, has_more: bool, **following: object) -> Record:
    """`following` are the parameters in which the next page differs from this one."""
    if not has_more:
        return {"hasMore": False, "next": None}
    query = request.GET.copy()
    for name, value in following.items():
        query[name] = str(value)
    path = request.get_full_path().partition("?")[0]
    return {"hasMore": True, "next": f"{base_url(request)}{path}?{query.urlencode()}"}


def newest_first(request: Request, rows: QuerySet, query: Record) -> tuple[list, Record]:
    """A page of a log, by the query's `before` and `limit`, and its links."""
    older = rows.filter(pk__lt=query["before"]) if "before" in query else rows
    found = list(older.order_by("-pk")[: query["limit"] + 1])
    page = found[: query["limit"]]
    return page, page_links(request, len(page) < len(found), before=page and page[-1].pk)
