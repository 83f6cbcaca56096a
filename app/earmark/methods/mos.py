"""Mean opinion score: one stimulus, rated from 1 to 5."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from pydantic import Field

from earmark.methods.base import Design, Impression, Line, Method
from earmark.methods.findings import Findings, Rating, Study
from earmark.methods.scaled import ScaledAnalysis
from earmark.methods.trials import Answer, Choice, Clip, Grid, Item, Trial


class MosDesign(Design):
    labels: list[Line] = Field(
        default=["Bad", "Poor", "Fair", "Good", "Excellent"],
        min_length=5,
        max_length=5,
        description="The words for 1 to 5.",
    )
    include_reference: bool = Field(default=True, description="Have the reference rated like any system.")


class Mos(ScaledAnalysis, Method[MosDesign]):
    name = "mos"
    title = "Mean opinion score"
    summary = "Listeners rate one clip at a time, from 1 to 5."
    design = MosDesign
    scale = (1, 5)
    rating_columns = ("system", "utterance")
    rates_reference = True

    def question(self, design: MosDesign) -> str:
        return "How natural does this speech sound?"

    def instructions(self, design: MosDesign) -> str:
        return (
            "You will hear short clips of speech, one at a time. Listen to each to its end, then rate it "
            f"from 1 ({design.labels[0]}) to 5 ({design.labels[-1]}). There are no right answers: "
            "go by your own impression."
        )

    def choices(self, design: MosDesign) -> Sequence[Choice]:
        return [Choice(value, label) for value, label in enumerate(design.labels, 1)]

    def items(self, grid: Grid, design: MosDesign) -> list[Item]:
        systems = grid.systems if design.include_reference else grid.others
        return [Item((system,), utterance) for system in systems for utterance in grid.shared(system)]

    def clips(self, item: Item, side: int, grid: Grid, design: MosDesign, rng: Random) -> list[Clip]:
        return [Clip("Play", item.systems[0])]

    def record(self, trial: Trial, design: MosDesign) -> dict[str, object]:
        return {"system": trial.item.systems[0], "utterance": trial.item.utterance}

    def simulate(self, trial: Trial, design: MosDesign, impression: Impression, rng: Random) -> Answer:
        return min(5, max(1, round(1 + 4 * impression(trial.item.systems[0]))))

    def analyse(self, ratings: Sequence[Rating], study: Study) -> Findings:
        findings = super().analyse(ratings, study)
        if study.reference and study.scale == (0, 100):
            advice = "If this was a MUSHRA test, --method mushra screens its listeners."
            return replace(findings, notes=[*findings.notes, advice])
        return findings


METHOD = Mos()
