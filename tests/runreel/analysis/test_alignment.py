import random

import pytest

from runreel.analysis.alignment import SAME, Entry, align
from runreel.analysis.calls import Call


def step(name, arguments, result):
    return Entry(0, (0, 0), name, arguments, result, Call(0, 0, "other", 0, 0))


def any_entry(chooser):
    if chooser.random() < 0.15:
        return Entry(0, (0, 0), "answer", 0, chooser.randrange(2))
    return step(chooser.choice("ab"), chooser.randrange(2), chooser.randrange(2))


def unlike(a, b):
    pairs = align(a, b)
    assert ([pair.a for pair in pairs if pair.a], [pair.b for pair in pairs if pair.b]) == (a, b)
    return [at for at, pair in enumerate(pairs) if pair.difference != SAME]


def test_a_random_single_edit_is_one_difference_where_the_runs_part():
    for seed in range(400):
        chooser = random.Random(seed)
        a = [any_entry(chooser) for _ in range(chooser.choice([1, 2, 3, 20]))] * chooser.randint(1, 10)
        at, new = chooser.randrange(len(a)), any_entry(chooser)
        changed = new if new.step and a[at].step and new != a[at] else a[at]._replace(content=9)
        b = [*a[:at], *chooser.choice([[], [changed], [new, a[at]]]), *a[at + 1 :]]
        parting = next((n for n, pair in enumerate(zip(a, b, strict=False)) if pair[0] != pair[1]), None)
        assert unlike(a, b) == [min(len(a), len(b)) if parting is None else parting], seed


@pytest.mark.parametrize("length", [20, 400])
def test_changes_far_apart_in_a_loop_stay_where_they_are(length):
    for seed in range(10):
        a = [step("bash", number % 2, 0) for number in range(length)]
        places = sorted(random.Random(seed).sample(range(0, length, 3), 3))
        assert unlike(a, [step("bash", 7, 0) if at in places else each for at, each in enumerate(a)]) == places


@pytest.mark.parametrize("length", [20, 500])
def test_steps_whose_results_all_differ_are_paired_by_their_arguments(length):
    a, b = ([step("bash", number, result) for number in range(length)] for result in (0, 1))
    pairs = align(a, [*b[:5], step("bash", -1, 0), *b[5:]])
    assert [at for at, pair in enumerate(pairs) if not (pair.a and pair.a.asked == pair.b.asked)] == [5]
