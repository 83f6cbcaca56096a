"""Which utterances the page shows, and the sentence that tells its readers how they were picked."""

from collections import Counter
from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import NamedTuple

from earmark.errors import BadInput
from earmark.formats.corpus.corpus import Corpus
from earmark.formats.names import clean_name, in_order
from earmark.formats.tables.table import some_of

_USUAL_COUNT = 10


class Picked(NamedTuple):
    utterances: list[str]
    how: str


def pick_utterances(corpus: Corpus, named: Sequence[str], count: int | None, seed: int | None) -> Picked:
    if named and (count, seed) != (None, None):
        raise BadInput("--pick names the utterances, so leave out --count and --seed")
    if named:
        chosen = _named(named, corpus.utterances)
        total = len(corpus.utterances)
        return Picked(chosen, f"The authors chose the samples: {len(chosen):,} of {total:,} utterances.")
    return _drawn(corpus, count or _USUAL_COUNT, seed or 0)


def _named(arguments: Sequence[str], known: Collection[str]) -> list[str]:
    """An argument is one name, even with a comma in it, or else a list of them."""
    lists = ([argument] if clean_name(argument) in known else argument.split(",") for argument in arguments)
    names = list(dict.fromkeys(clean_name(name) for names in lists for name in names))
    if unknown := [name for name in names if name not in known]:
        raise BadInput(
            f"--pick: there is no utterance {unknown[0]!r}; choose from {some_of(list(known), 20)}"
        )
    return names


def _drawn(corpus: Corpus, count: int, seed: int) -> Picked:
    """The fullest rows first, since a row is there to compare systems."""
    n_systems = Counter(file.utterance for file in corpus.files)
    if count >= len(n_systems):
        return Picked(in_order(n_systems), "Every utterance is shown.")

    def lot(name: str) -> bytes:  # unlike `random`, the same in every version of Python
        return sha256(f"{seed}:{name}".encode()).digest()

    drawn = sorted(n_systems, key=lambda name: (-n_systems[name], lot(name)))[:count]
    fewest, total = n_systems[drawn[-1]], len(n_systems)
    n_fuller = sum(n > fewest for n in n_systems.values())
    n_tied = sum(n == fewest for n in n_systems.values())
    at_random = f"drawn at random (seed {seed})"
    most = "that the most systems have"
    if n_tied == total:
        how = f", {at_random}"
    elif n_fuller + n_tied == count:
        how = f": those {most}"
    elif n_fuller:
        how = f": the {n_fuller:,} {most}, and {count - n_fuller:,} {at_random} from the next {n_tied:,}"
    else:
        how = f", {at_random} from the {n_tied:,} {most}"
    return Picked(in_order(drawn), f"The samples are {count:,} of {total:,} utterances{how}.")
