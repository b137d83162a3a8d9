from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


class RepeatedQuery(Generic[M]):
    """A queryset that every request runs. The ORM takes far longer to write it than the database to answer.

    So its SQL is kept, and its objects are built again only when the rows have changed. It is never out of date.
    """

    def __init__(self, queryset: QuerySet[M]) -> None:
        self._queryset = queryset
        self._statement = queryset.query.sql_with_params()
        self._last: tuple[list[Any], list[M]] = [], []

    def shared_results(self) -> list[M]:
        """Copy them before use: other threads are given the same objects."""
        (last_rows, results), rows = self._last, self._rows()
        if rows != last_rows:
            results = list(self._queryset.all())
            if self._rows() == rows:
                self._last = rows, results
        return results

    def _rows(self) -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(*self._statement)
            return cursor.fetchall()
