"""Speaker similarity, as in the Voice Conversion Challenge: the same speaker or not, from 1 to 4."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from earmark.methods.analysing.findings import Findings, RateTerms, Rating, Study, Terms
from earmark.methods.analysing.null_pairs import NullPairMethod
from earmark.methods.analysing.rates import rates
from earmark.methods.base import Impression, nearest
from earmark.methods.running.design import Design, setting
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import Answer, Choice, Clip, Expected, Gold, Grid, Item, Trial
from earmark.stats.components import Spread

_SAME_FROM = 3
_SAME = RateTerms(
    "Judged the same speaker",
    count="Same",
    total="Answers",
    meaning="Answers of 3 and 4 count as “same speaker”, as in the Voice Conversion Challenge.",
)


class SimilarityDesign(Design):
    include_reference: bool = setting(True, "Have the reference rated like any system.")
    other_sentence: bool = setting(
        False, "The reference says another sentence. Only if all its clips are of one speaker."
    )


class Similarity(NullPairMethod[SimilarityDesign]):
    name = "similarity"
    title = "Speaker similarity"
    summary = "Listeners say from 1 to 4 whether a system sounds like the reference's speaker."
    design = SimilarityDesign
    scale = (1, 4)
    own_scales = True
    lowest_for_reference = _SAME_FROM
    typical_spread = Spread(
        listener=0.2, sentence=0.32, noise=0.65, occasion=0.28, leniency=0.38, difficulty=0.22
    )
    terms = Terms(
        beats="sounds more like the reference's speaker than",
        a_above="A is more similar",
        b_above="B is more similar",
        direction="higher is more similar",
        figure="A higher rating means more like the reference's speaker.",
    )

    def question(self, design: SimilarityDesign) -> str:
        return "Could the Sample and the Reference be the same speaker?"

    def instructions(self, design: SimilarityDesign) -> str:
        return (
            "You will hear two clips: the Reference and a Sample. Listen to both to the end, then say "
            "whether they could be the same speaker. Attend to the voice, not to the sound quality."
        )

    def choices(self, design: SimilarityDesign) -> Sequence[Choice]:
        return numbered(["Different, sure", "Different, not sure", "Same, not sure", "Same, sure"])

    def items(self, grid: Grid, design: SimilarityDesign) -> list[Item]:
        if not design.other_sentence:
            return grid.against_reference(itself=design.include_reference)
        grid.required_reference()
        return grid.single(grid.systems if design.include_reference else grid.others)

    def clips(self, item: Item, side: int, grid: Grid, design: SimilarityDesign, rng: Random) -> list[Clip]:
        reference = grid.required_reference()
        others = sorted(grid.utterances[reference] - {item.utterance}) if design.other_sentence else []
        said = rng.choice(others) if others else ""
        return [Clip("Reference", reference, utterance=said), Clip("Sample", item.systems[0])]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: SimilarityDesign, rng: Random) -> Gold:
        """Listeners are told to overlook the quality, so only an identical pair has a sure answer."""
        return Gold([replace(clean, label="Reference"), replace(clean, label="Sample")], Expected(4, 1))

    def simulate(self, trial: Trial, design: SimilarityDesign, impression: Impression, rng: Random) -> Answer:
        return nearest(self.choices(design), impression(trial.item.systems[0]))

    def analyse(self, ratings: Sequence[Rating], study: Study) -> Findings:
        findings = super().analyse(ratings, study)
        if not self.has_usual_scale(study):
            return findings
        same = rates(ratings, lambda rating: (int(rating.value >= _SAME_FROM), 1), _SAME.measure, most=100)
        return replace(findings, rates=same, rate_terms=_SAME)


METHOD = Similarity()
