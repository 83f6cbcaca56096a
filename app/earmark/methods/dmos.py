"""Degradation MOS: the reference, then a system's version of it, rated for how much worse it is."""

from dataclasses import replace
from random import Random

from earmark.methods.analysing.findings import Terms
from earmark.methods.analysing.scaled import NullPairMethod
from earmark.methods.running.design import Design, setting
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import Clip, Expected, Gold, Grid, Item


class DmosDesign(Design):
    include_reference: bool = setting(True, "Have the reference rated against itself too.")


class Dmos(NullPairMethod[DmosDesign]):
    name = "dmos"
    title = "Degradation MOS"
    acronym = "DMOS"
    summary = "Listeners hear the reference, then a system, and rate the degradation from 1 to 5."
    design = DmosDesign
    scale = (1, 5)
    own_scales = True
    lowest_for_reference = 4
    terms = Terms(
        beats="is less degraded than",
        a_above="A is less degraded",
        b_above="B is less degraded",
        direction="higher is less degraded",
        figure="A higher rating means less degradation.",
        scoring="Each sample was heard after the reference; a higher rating means less degradation.",
    )
    usual_question = "How much is the Sample degraded, compared with the Reference?"
    usual_instructions = (
        "You will hear two clips with the same words: first the Reference, then the Sample. "
        "Listen to both to the end, then say how much worse the Sample sounds."
    )
    usual_choices = numbered(
        ["Very annoying", "Annoying", "Slightly annoying", "Audible but not annoying", "Inaudible"]
    )

    def items(self, grid: Grid, design: DmosDesign) -> list[Item]:
        return grid.against_reference(itself=design.include_reference)

    def clips(self, item: Item, side: int, grid: Grid, design: DmosDesign, rng: Random) -> list[Clip]:
        return [Clip("Reference", grid.required_reference(), first=True), Clip("Sample", item.systems[0])]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: DmosDesign, rng: Random) -> Gold:
        sample, answer = rng.choice([(clean, 5), (ruined, 1)])
        clips = [replace(clean, label="Reference", first=True), replace(sample, label="Sample")]
        return Gold(clips, Expected(answer, 1))


METHOD = Dmos()
