from collections import Counter


def percentile(counts: Counter[int], share: float) -> int | None:
    """By nearest rank: the least value that this share of all the values are no greater than."""
    wanted, passed = share * counts.total(), 0
    for value in sorted(counts):
        passed += counts[value]
        if passed >= wanted:
            return value
    return None
