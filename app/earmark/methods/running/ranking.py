"""Lazy shuffling and ranking: taking the first k members costs k steps, however many there are."""

from bisect import bisect_left, insort
from collections.abc import Hashable, Iterable, Iterator, Sequence
from random import Random
from typing import Any, Generic, TypeVar

T = TypeVar("T", bound=Hashable)


def shuffled(members: Sequence[T], rng: Random) -> Iterator[T]:
    """A Fisher-Yates shuffle that keeps its swaps in a dict, and so leaves `members` as it is."""
    swapped: dict[int, int] = {}
    for left in range(len(members), 0, -1):
        at = rng.randrange(left)
        yield members[swapped.get(at, at)]
        swapped[at] = swapped.get(left - 1, left - 1)


class Ranking(Generic[T]):
    def __init__(self, ranked: Iterable[tuple[T, Any]]) -> None:
        self._ranks: list[Any] = []  # in order
        self._ties: dict[Any, list[T]] = {}
        self._places: dict[T, tuple[Any, int]] = {}  # the rank, and the index among its ties
        for member, rank in ranked:
            self._add(member, rank)

    def lowest_first(self, rng: Random) -> Iterator[T]:
        """Ties fall at random. Nothing may be moved meanwhile."""
        for rank in self._ranks:
            yield from shuffled(self._ties[rank], rng)

    def move(self, member: T, rank: Any) -> None:
        old, at = self._places[member]
        ties = self._ties[old]
        ties[at] = ties[-1]
        self._places[ties.pop()] = (old, at)
        if not ties:
            del self._ties[old], self._ranks[bisect_left(self._ranks, old)]
        self._add(member, rank)

    def _add(self, member: T, rank: Any) -> None:
        if (ties := self._ties.get(rank)) is None:
            ties = self._ties[rank] = []
            insort(self._ranks, rank)
        self._places[member] = (rank, len(ties))
        ties.append(member)
