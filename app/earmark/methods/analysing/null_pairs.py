"""Screening for methods that play the reference against itself, where the answer is plain."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from earmark.methods.analysing.findings import Rating, Screened, Study
from earmark.methods.analysing.scaled import ScaledMethod
from earmark.methods.base import D

_FEWEST = 3  # such trials: anyone slips once


class NullPairMethod(ScaledMethod[D]):
    lowest_for_reference: ClassVar[int]

    def _screens(self, study: Study) -> bool:
        return study.reference_is_rated and self.has_usual_scale(study)

    def screening_rule(self, study: Study) -> str | None:
        if not self._screens(study):
            return None
        return (
            f"rated the reference itself below {self.lowest_for_reference} on at most half of its trials "
            f"(if they had {_FEWEST} or more)"
        )

    def screen(self, listeners: Mapping[str, Sequence[Rating]], study: Study) -> dict[str, Screened]:
        if not self._screens(study):
            return super().screen(listeners, study)
        return {name: self._verdict(ratings, study) for name, ratings in listeners.items()}

    def _verdict(self, ratings: Sequence[Rating], study: Study) -> Screened:
        lowest = self.lowest_for_reference
        low = [rating.value < lowest for rating in ratings if rating.systems[0] == study.reference]
        if len(low) < _FEWEST or sum(low) <= len(low) / 2:
            return Screened()
        return Screened(
            False, f"rated the reference itself below {lowest} on {sum(low)} of {len(low)} trials"
        )
