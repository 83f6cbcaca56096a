"""Mean opinion score: one stimulus, rated from 1 to 5."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from earmark.methods.analysing.findings import Findings, Procedure, Rating
from earmark.methods.analysing.scaled import ScaledMethod
from earmark.methods.running.design import WORDS, Design, Line, setting
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import Choice, Clip, Expected, Gold, Grid, Item


class MosDesign(Design):
    labels: list[Line] = setting(
        ["Bad", "Poor", "Fair", "Good", "Excellent"],
        "The words for 1 to 5.",
        WORDS,
        min_length=5,
        max_length=5,
    )
    include_reference: bool = setting(True, "Have the reference rated like any system.")


class Mos(ScaledMethod[MosDesign]):
    name = "mos"
    title = "Mean opinion score"
    acronym = "MOS"
    summary = "Listeners rate one clip at a time, from 1 to 5."
    design = MosDesign
    scale = (1, 5)
    own_scales = True
    rates_reference = True
    usual_question = "How natural does this speech sound?"
    usual_instructions = (
        "You will hear short clips of speech, one at a time. Listen to each to its end, then rate it. "
        "Go by your own impression."
    )

    def choices(self, design: MosDesign) -> Sequence[Choice]:
        return numbered(design.labels)

    def items(self, grid: Grid, design: MosDesign) -> list[Item]:
        return grid.single(grid.systems if design.include_reference else grid.others)

    def gold(self, clean: Clip, ruined: Clip, text: str, design: MosDesign, rng: Random) -> Gold:
        """Not the clean clip: honest listeners give natural speech a 3 too."""
        return Gold([ruined], Expected(1, 1))

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        findings = super().analyse(ratings, procedure)
        if procedure.reference and procedure.scale == (0, 100) and not procedure.exported:
            advice = "If this was a MUSHRA test, choose the method mushra to screen its listeners."
            return replace(findings, notes=[*findings.notes, advice])
        return findings


METHOD = Mos()
