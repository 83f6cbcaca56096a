"""Where ratings allow several readings: tries each on the files, and offers those that work."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from earmark.errors import BadInput, Unclear, Way
from earmark.offline.ratings.intake import TableIntake
from earmark.offline.ratings.options import Options, as_arguments
from earmark.report.ingest.reading import counts
from earmark.report.wording import printable

_MOST_OFFERS = 6
_FEWEST_TRIES, _MOST_TRIES = 8, 60
_BYTES_FOR_TRIES = 30_000_000  # each try reads the files again

Read = Callable[[Options], list[TableIntake]]


@dataclass(frozen=True)
class Offer:
    options: Mapping[str, str]  # to add to the user's
    outcome: str


class Undecided(BadInput):
    """The user must say how the files are meant."""

    def __init__(self, doubt: str, offers: Sequence[Offer]) -> None:
        super().__init__(doubt, offers)
        self.doubt, self.offers = doubt, offers

    def __str__(self) -> str:
        lines = (f"  {as_arguments(offer.options)}\n      {offer.outcome}" for offer in self.offers)
        ask = "Add the line that is right:" if self.offers[1:] else "If this is right, add it:"
        return "\n".join([f"{self.doubt}. {ask}", *lines])


def read_or_ask(read: Read, options: Options, *, size: int) -> list[TableIntake]:
    """`size`: of the files, in bytes."""
    try:
        return read(options)
    except Unclear as unclear:
        doubt, ways = printable(str(unclear)), unclear.ways
    tries = min(max(_BYTES_FOR_TRIES // max(size, 1), _FEWEST_TRIES), _MOST_TRIES)
    outcomes = list(_in_turn([_outcomes(read, options, way) for way in ways], tries))
    offers = [offer for _, offer in sorted(outcomes, key=lambda one: one[0]) if isinstance(offer, Offer)]
    if offers:
        raise Undecided(doubt, offers)
    failures = [str(outcome) for _, outcome in outcomes if isinstance(outcome, BadInput)]
    raise BadInput(f"{doubt}. No reading of it works: {failures[0]}" if failures else doubt)


Outcome = Offer | BadInput | None  # None: the try raised another question


def _outcomes(read: Read, options: Options, way: Way) -> Iterator[Outcome]:
    """One for each try. If a way raises another question, it is tried with each answer to that."""
    try:
        questions = read(options.adding(way.options))
    except Unclear as unclear:
        further = [answer for answer in unclear.ways if _adds_to(answer, way)]
        yield None if further else unclear
        for answer in further:
            yield from _outcomes(read, options, _both(way, answer))
    except BadInput as failure:
        yield failure
    else:
        several = f"{len(questions)} questions, " if questions[1:] else ""
        outcome = ": ".join(filter(None, [way.meaning, several + counts(questions, with_names=True)]))
        yield Offer(way.options, printable(outcome))


def _adds_to(way: Way, chosen: Way) -> bool:
    return not (way.options.keys() & chosen.options.keys()) - {"ignore"}


def _both(first: Way, second: Way) -> Way:
    options = {**first.options, **second.options}
    if "ignore" in first.options and "ignore" in second.options:
        options["ignore"] = f"{first.options['ignore']},{second.options['ignore']}"
    return Way(options, "; ".join(filter(None, [first.meaning, second.meaning])))


def _in_turn(branches: Sequence[Iterator[Outcome]], tries: int) -> Iterator[tuple[int, Outcome]]:
    """Each branch gets one offer before any gets a second. Outcomes come with their branch's place."""
    waiting, offered = deque(enumerate(branches)), 0
    while waiting and offered < _MOST_OFFERS:
        place, branch = waiting.popleft()
        for outcome in branch:
            yield place, outcome
            if not (tries := tries - 1):
                return
            if isinstance(outcome, Offer):
                waiting.append((place, branch))
                offered += 1
                break
