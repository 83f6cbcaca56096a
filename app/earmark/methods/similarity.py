"""Speaker similarity, as in the Voice Conversion Challenge: the same speaker or not, from 1 to 4."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from earmark.methods.base import Impression, Method, nearest
from earmark.methods.design import Design, setting
from earmark.methods.scaled import ScaledAnalysis
from earmark.methods.scales import numbered
from earmark.methods.trials import Answer, Choice, Clip, Expected, Gold, Grid, Item, Trial


class SimilarityDesign(Design):
    include_reference: bool = setting(True, "Have the reference rated like any system.")
    other_sentence: bool = setting(
        False, "The reference says another sentence. Only if all its clips are of one speaker."
    )


class Similarity(ScaledAnalysis, Method[SimilarityDesign]):
    name = "similarity"
    title = "Speaker similarity"
    summary = "Listeners say from 1 to 4 whether a system sounds like the reference's speaker."
    design = SimilarityDesign
    scale = (1, 4)
    own_scales = True
    beats = "sounds more like the reference's speaker than"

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


METHOD = Similarity()
