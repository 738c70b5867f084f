"""Finds the few items of many that a failure needs, in as few tests as the odds allow. It knows no model."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

_MANY = 100
"""Up to this many, the earlier items are tested even if they are more, since that is the surer test."""
_LONG_CHAIN = 4
"""A longer chain that fails, and passes without its last link, is not tested link by link."""


class Ranking(NamedTuple):
    items: list[int]
    odds: list[float]
    """For each count from 0 to all, how likely it is that just so many of the first items are needed."""
    chain: int = 0
    """So many of the first items lead from one needed item to another."""


Fails = Callable[[Sequence[int]], bool]
Ranker = Callable[[list[int], list[int]], Ranking]
"""Given the items that are known to be needed, puts the rest in order."""


def likely_none(needed: list[int], rest: list[int]) -> Ranking:
    """The order stays, and the first test is of none of the rest."""
    return Ranking(rest, [len(rest), *[1.0] * len(rest)])


def needed_of(fails: Fails, given: Sequence[int], rest: Sequence[int], rank: Ranker) -> list[int]:
    """`given`, and those of `rest` that the failure needs besides. All of them together must fail.

    Each round finds the shortest start of the ranked items that fails. Its last item is needed, and no later one.
    """
    needed, rest = list(given), list(rest)
    while rest:
        ranking = rank(needed, rest)
        count = _shortest_failing(fails, needed, ranking)
        if count == 0:
            break
        if count == ranking.chain > _LONG_CHAIN:
            return [*needed, *ranking.items[:count]]
        *rest, last = ranking.items[:count]
        needed.append(last)
    return needed


def _shortest_failing(fails: Fails, needed: list[int], ranking: Ranking) -> int:
    """A bisection in which each test halves the odds, not the count."""
    below = [0.0, *itertools.accumulate(ranking.odds)]
    low, high = 0 if ranking.odds[0] else 1, len(ranking.items)
    while low < high:
        half = (below[low] + below[high + 1]) / 2
        count = min(range(low, high), key=lambda count: abs(below[count + 1] - half))
        if fails([*needed, *ranking.items[:count]]):
            high = count
        else:
            low = count + 1
    return high


def locate(fails: Fails, ranking: Ranking) -> int:
    """The item at which a failure is complete, on the hope that it needs only a few that lie together.

    Each test is of one side of what is left, so the tests get ever smaller. What passes is taken to clear that side.
    """
    items, below = ranking.items, [0.0, *itertools.accumulate(ranking.odds[1:])]
    low, high = 0, len(items)
    while high - low > 1:
        half = (below[low] + below[high]) / 2
        middle = min(range(low + 1, high), key=lambda middle: abs(below[middle] - half))
        if middle - low > max(_MANY, 2 * (high - middle)):
            is_early = not fails(items[middle:high])
        else:
            is_early = fails(items[low:middle])
        low, high = (low, middle) if is_early else (middle, high)
    return items[low]
