"""MUSHRA: several systems side by side, from 0 to 100, with a hidden reference and anchors among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from earmark.methods.findings import Findings, Rating, Screened, Study
from earmark.methods.grouping import group_by
from earmark.methods.scaled import ScaledAnalysis
from earmark.stats.components import Spread

_MOST_FAILED = 0.15  # of a listener's items
_WAIVED_ABOVE = 0.25  # of an item's listeners: then its anchor was too good


class Mushra(ScaledAnalysis):
    name = "mushra"
    title = "MUSHRA"
    scale = (0, 100)
    rates_reference = True
    typical_spread = Spread(listener=7.5, sentence=8, noise=14.5, occasion=7)
    typical_difference = 8

    def screening_rule(self, study: Study) -> str | None:
        limit = f"{_limit(study):g} on at most {100 * _MOST_FAILED:g} % of the items"
        waiver = f"not counting items on which over {100 * _WAIVED_ABOVE:g} % of the listeners did"
        rules = [
            study.reference and f"rated the hidden reference below {limit}",
            study.anchor and f"rated {study.anchor} above {limit} ({waiver})",
        ]
        return " and ".join(filter(None, rules)) or None

    def screen(self, listeners: Mapping[str, Sequence[Rating]], study: Study) -> dict[str, Screened]:
        limit = _limit(study)
        anchors = group_by(
            (r for own in listeners.values() for r in own if r.systems[0] == study.anchor and r.utterance),
            lambda rating: rating.utterance,
        )
        waived = {
            item for item, own in anchors.items() if fmean(r.value > limit for r in own) > _WAIVED_ABOVE
        }

        def verdict(ratings: Sequence[Rating]) -> Screened:
            failures = {
                f"rated the hidden reference below {limit:g}": [
                    r.value < limit for r in ratings if r.systems[0] == study.reference
                ],
                f"rated {study.anchor} above {limit:g}": [
                    r.value > limit and r.utterance not in waived
                    for r in ratings
                    if r.systems[0] == study.anchor
                ],
            }
            faults = [
                f"{fault} on {sum(items)} of {len(items)} items"
                for fault, items in failures.items()
                if items and sum(items) / len(items) > _MOST_FAILED
            ]
            return Screened(not faults, "; ".join(faults) or None)

        return {name: verdict(ratings) for name, ratings in listeners.items()}

    def analyse(self, ratings: Sequence[Rating], study: Study) -> Findings:
        findings = super().analyse(ratings, study)
        if study.reference or not ratings:
            return findings
        advice = (
            "No system is called reference, so nobody is screened on it; --reference names the hidden one."
        )
        return replace(findings, warnings=[*findings.warnings, advice])


def _limit(study: Study) -> float:
    """90 of 100."""
    low, high = study.scale
    return low + (high - low) * 9 / 10


METHOD = Mushra()
