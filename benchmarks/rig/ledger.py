"""What simulated listeners sent and were told, against what ratings.csv holds.

Each answer carries a serial number as its `seconds`, which the export keeps.
"""

from collections import Counter
from dataclasses import dataclass

_FIRST_SERIAL = 100  # a plausible time for any trial


@dataclass(frozen=True)
class Audit:
    acknowledged: int
    lost: int  # acknowledged, and not stored
    doubled: int  # an answer or a listener's trial that is stored again
    altered: int  # stored, but never sent so, or under another listener

    @property
    def clean(self):
        return self.acknowledged > 0 and not (self.lost or self.doubled or self.altered)

    def __str__(self):
        return ", ".join(f"{count:,} {name}" for name, count in vars(self).items())


class Ledger:
    def __init__(self):
        self._sent, self.acknowledged = {}, set()

    def answer(self, listener, rating):
        """The body of the call."""
        serial = _FIRST_SERIAL + len(self._sent)
        self._sent[serial] = (listener, str(rating))
        return {"rating": rating, "seconds": serial}

    def acknowledge(self, answer):
        self.acknowledged.add(answer["seconds"])

    def audit(self, rows):
        serials = [float(row["seconds"]) for row in rows]
        trials = {(row["listener"], row["position"]) for row in rows}
        names, owners, altered = {}, {}, 0
        for serial, row in zip(serials, rows, strict=True):
            listener, rating = self._sent.get(serial, (None, None))
            paired = (
                names.setdefault(listener, row["listener"]),
                owners.setdefault(row["listener"], listener),
            )
            altered += rating != row["rating"] or paired != (row["listener"], listener)
        doubled = len(rows) - min(len(set(serials)), len(trials))
        return Audit(len(self.acknowledged), len(self.acknowledged - set(serials)), doubled, altered)


def coverage(rows, stimuli):
    """The fewest and the most ratings that one of these files has."""
    counts = Counter(f"{row['system']}/{row['utterance']}.wav" for row in rows)
    return min(counts[path] for path in stimuli), max(counts[path] for path in stimuli)
