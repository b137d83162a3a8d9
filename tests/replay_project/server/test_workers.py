import asyncio
import threading
from contextlib import ExitStack

import pytest

from replay_project.server import workers
from replay_project.server.pools import parties_of, pool_for
from replay_project.server.workers import Overloaded, WorkerPool

MIB = 2**20
KEY = {b"authorization": b"Bearer rr_x"}


@pytest.fixture
def pool(transactional_db):
    return WorkerPool("test", threads=3, most_requests=4, most_bytes=10 * MIB)


def started_of(pool, jobs):
    """Which jobs run while all of them are held, and which have run in the end."""
    began, go_on = [], threading.Event()

    async def main():
        def work(name):
            began.append(name)
            go_on.wait(30)

        tasks = [asyncio.ensure_future(pool.run(lambda n=name: work(n), **options)) for name, options in jobs.items()]
        await asyncio.sleep(0.2)
        at_first = set(began)
        go_on.set()
        await asyncio.gather(*tasks, return_exceptions=True)
        return at_first, set(began)

    return asyncio.run(main())


def test_one_party_never_has_every_thread(pool):
    jobs = {f"a{n}": {"parties": ("link a",)} for n in range(4)} | {"b": {"parties": ("link b",)}}
    assert started_of(pool, jobs) == ({"a0", "a1", "b"}, set(jobs))


def test_large_bodies_take_turns_and_small_ones_pass_them(pool):
    jobs = {"large": {"size": 30 * MIB}, "as large": {"size": 30 * MIB}, "small": {"size": 100}}
    assert started_of(pool, jobs) == ({"large", "small"}, set(jobs))


def test_small_posts_and_larger_ones_never_take_each_others_threads(transactional_db):
    pool = WorkerPool("test", threads=1, most_requests=9, most_bytes=MIB, light_threads=2)
    jobs = {f"{name}{n}": {"size": size} for name, size in (("small", 100), ("batch", 50_000)) for n in range(3)}
    assert started_of(pool, jobs) == ({"small0", "small1", "batch0"}, set(jobs))


def test_work_that_has_waited_too_long_is_never_begun(pool, monkeypatch):
    monkeypatch.setattr(workers, "LONGEST_WAIT_SECONDS", 0.01)
    assert started_of(pool, {n: {"may_refuse": True} for n in range(5)}) == ({0, 1, 2}, {0, 1, 2})


def test_a_party_gets_half_of_the_places_and_all_are_given_back(pool):
    for _ in range(2):
        with ExitStack() as held:
            for party in "aabb":
                held.enter_context(pool.admitting((party,)))
                if pool._admitted[party] == 2:
                    with pytest.raises(Overloaded):
                        held.enter_context(pool.admitting((party,)))
            with pytest.raises(Overloaded):
                held.enter_context(pool.admitting(("c",)))


def test_queued_bytes_are_bounded_but_a_lone_or_small_body_fits(pool):
    pool.check_bytes(50 * MIB)
    pool.count_bytes(9 * MIB)
    pool.check_bytes(1000)
    with pytest.raises(Overloaded):
        pool.check_bytes(2 * MIB)


@pytest.mark.parametrize(
    ("method", "path", "headers", "name"),
    [
        ("POST", "/api/events", KEY, "recording"),
        ("POST", "/v1/traces", KEY, "recording"),
        ("POST", "/api/events", {}, "outsiders"),
        ("POST", "/api/session/a/b/blobs", KEY, "uploads"),
        ("GET", "/api/session/a/replay", KEY, "members"),
        ("GET", "/api/share/a/replay", KEY, "outsiders"),
        ("GET", "/explore", {}, "outsiders"),
        ("POST", "/admin/login/", {}, "members"),
        ("GET", "/sso/callback", KEY, "sign-ons"),
        ("GET", "/readyz", {}, "probes"),
    ],
)
def test_each_sort_of_request_has_its_pool(method, path, headers, name):
    assert pool_for(method, path, headers).name == name


def test_a_link_is_one_party_however_it_is_reached():
    pool = pool_for("GET", "/share/AB", {})
    assert parties_of(pool, "/share/AB", "::1") == parties_of(pool, "/api/share/ab/replay", "::1")
