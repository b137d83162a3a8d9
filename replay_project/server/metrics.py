"""Prometheus metrics. Counters are this process's own; the bus's figures are the same on every server."""

from collections.abc import Iterator

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from events_app.db.health import pool_figures
from events_app.ingest.bus import shards

_REQUESTS = Counter("runreel_requests", "Requests answered.", ["route", "status"])
_SECONDS = Histogram("runreel_request_seconds", "Time until a response began.", ["route"])


def count_request(request: HttpRequest, status: int, seconds: float) -> None:
    # The route's pattern and never the path, which holds ids.
    route = request.resolver_match.route if request.resolver_match else "none"
    _REQUESTS.labels(route, status).inc()
    _SECONDS.labels(route).observe(seconds)


class _Pool(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        if figures := pool_figures():
            used = figures["pool_size"] - figures["pool_available"]
            yield GaugeMetricFamily("runreel_db_pool_size", "The most PostgreSQL connections.", figures["pool_max"])
            yield GaugeMetricFamily("runreel_db_pool_in_use", "Those in use.", used)
            yield GaugeMetricFamily("runreel_db_pool_waiting", "Requests waiting for one.", figures["requests_waiting"])


class _Bus(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            backlog = shards.backlog()
        except RedisError:
            backlog = None
        yield GaugeMetricFamily("runreel_bus_up", "Whether Redis answers.", backlog is not None)
        if backlog is not None:
            yield GaugeMetricFamily("runreel_bus_entries", "Entries waiting for a worker.", backlog.entries)
            yield GaugeMetricFamily("runreel_bus_bytes", "Their size.", backlog.size)
            yield GaugeMetricFamily("runreel_bus_oldest_seconds", "The longest wait.", backlog.oldest_seconds)
            yield GaugeMetricFamily("runreel_bus_set_aside", "Entries that could not be stored.", backlog.set_aside)


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.RUNREEL_METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.RUNREEL_METRICS_TOKEN}"):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    body = b"".join(map(generate_latest, [REGISTRY, _Pool(), *[_Bus()] * settings.RUNREEL_BUS]))
    return HttpResponse(body, content_type=CONTENT_TYPE_LATEST)
