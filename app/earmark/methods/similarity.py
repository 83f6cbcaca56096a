"""Speaker similarity: the same speaker or not from 1 to 4, as in the Voice Conversion Challenge, or SMOS.

SMOS asks how similar, from 1 to 5. None of its points means "the same speaker", so it has no share of such
answers, and no threshold to screen listeners by.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Literal

from earmark.errors import Conflict
from earmark.formats.tables.table import Table, parse_number
from earmark.methods.analysing.figures import rates
from earmark.methods.analysing.findings import Findings, Procedure, RateTerms, Rating, Terms
from earmark.methods.analysing.scaled import NullPairMethod
from earmark.methods.running.design import Design, setting
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import PROMPT, Choice, Clip, Expected, Gold, Grid, Item
from earmark.stats.components import Spread

_SAME_FROM = 3
_SAME = RateTerms(
    "Judged the same speaker",
    count="Same",
    total="Answers",
    meaning="Answers of 3 and 4 count as “same speaker”, as in the Voice Conversion Challenge.",
)
_SMOS_SCALE = (1, 5)
_SMOS_CHOICES = numbered(
    ["Not at all similar", "Slightly similar", "Moderately similar", "Very similar", "Extremely similar"]
)
_SMOS_QUESTION = "How similar is the voice of the Sample to that of the Reference?"
_SMOS_INSTRUCTIONS = (
    "You will hear two clips: the Reference and a Sample. Listen to both to the end, then say "
    "how similar the two voices are. Attend to the voice, not to the words or the sound quality."
)
_MOST_SLIPS = 0.02  # the share of ratings that could be typing errors


class SimilarityDesign(Design):
    scale: Literal["1-4", "1-5"] = setting(
        "1-4", "1-4 asks whether it is the same speaker. 1-5 asks how similar the voices are (SMOS)."
    )
    include_reference: bool = setting(True, "Have the reference rated like any system.")
    other_sentence: bool = setting(
        False,
        "Without a prompt, the reference says another sentence of the same speaker. "
        "If there are several speakers, name them in an utterance table.",
    )

    @property
    def is_smos(self) -> bool:
        return self.scale == "1-5"


class Similarity(NullPairMethod[SimilarityDesign]):
    name = "similarity"
    title = "Speaker similarity"
    summary = (
        "Listeners rate how much a system sounds like the prompt or reference: 1 to 4, or 1 to 5 (SMOS)."
    )
    design = SimilarityDesign
    scale = (1, 4)
    own_scales = True
    plays_prompts = True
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
    usual_question = "Could the Sample and the Reference be the same speaker?"
    usual_instructions = (
        "You will hear two clips: the Reference and a Sample. Listen to both to the end, then say "
        "whether they could be the same speaker. Attend to the voice, not to the sound quality."
    )
    usual_choices = numbered(["Different, sure", "Different, not sure", "Same, not sure", "Same, sure"])

    def short_name(self, design: SimilarityDesign) -> str:
        return "SMOS" if design.is_smos else "Similarity"

    def question(self, design: SimilarityDesign) -> str:
        return _SMOS_QUESTION if design.is_smos else self.usual_question

    def instructions(self, design: SimilarityDesign) -> str:
        return _SMOS_INSTRUCTIONS if design.is_smos else self.usual_instructions

    def choices(self, design: SimilarityDesign) -> Sequence[Choice]:
        return _SMOS_CHOICES if design.is_smos else self.usual_choices

    def uses_speakers(self, design: SimilarityDesign) -> bool:
        return design.other_sentence

    def items(self, grid: Grid, design: SimilarityDesign) -> list[Item]:
        """The stimuli whose target voice can be played."""
        if not grid.prompted and grid.reference is None:
            raise Conflict(
                "this test needs a reference or prompts: name a reference, call a system `reference`, "
                "or give an utterance table with a `prompt` column"
            )
        return [
            item
            for item in grid.single(grid.systems if design.include_reference else grid.others)
            if item.utterance in grid.prompted or _recordings_for(item.utterance, grid, design)
        ]

    def clips(self, item: Item, side: int, grid: Grid, design: SimilarityDesign, rng: Random) -> list[Clip]:
        sample = Clip("Sample", item.systems[0])
        if item.utterance in grid.prompted:
            return [Clip("Reference", PROMPT), sample]
        recordings = _recordings_for(item.utterance, grid, design)
        # One of two is another sentence. Drawing two avoids going through all of them for each trial.
        drawn = rng.sample(recordings, 2) if len(recordings) > 1 else recordings
        other = next((utterance for utterance in drawn if utterance != item.utterance), "")
        return [Clip("Reference", grid.required_reference(), utterance=other), sample]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: SimilarityDesign, rng: Random) -> Gold:
        """Listeners are told to overlook the quality, so only an identical pair has a sure answer."""
        clips = [replace(clean, label="Reference"), replace(clean, label="Sample")]
        return Gold(clips, Expected(self.choices(design)[-1].value, 1))

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        return super().choose_scale(table, asked or (_SMOS_SCALE if _plainly_reaches_5(table) else None))

    def _terms(self, procedure: Procedure) -> Terms:
        """SMOS is worded like 1-4, unless the experimenter gave its points another meaning."""
        relabelled = procedure.question and not all(
            c.label in (procedure.labels or "") for c in _SMOS_CHOICES
        )
        return self.terms if procedure.scale == _SMOS_SCALE and not relabelled else super()._terms(procedure)

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        findings = super().analyse(ratings, procedure)
        if not self.has_usual_scale(procedure):
            return findings
        same = rates(
            ratings,
            lambda rating: (int(rating.value >= _SAME_FROM), 1),
            _SAME.measure,
            most=100,
            alpha=procedure.alpha,
        )
        return replace(findings, rates=same, rate_terms=_SAME)


def _plainly_reaches_5(table: Table) -> bool:
    """A few 5s among 1-4 may be slips. One rating above 5 is a slip too, and is refused when it is read."""
    values = [value for row in table.rows if (value := parse_number(row.text("rating"))) is not None]
    fives = sum(4 < value <= 5 for value in values)
    return fives > max(1, _MOST_SLIPS * len(values)) and sum(not 1 <= value <= 5 for value in values) <= 1


def _recordings_for(utterance: str, grid: Grid, design: SimilarityDesign) -> Sequence[str]:
    """The reference's utterances that are in this utterance's voice.

    If no speaker is named at all, there is taken to be one. If some are, an unnamed speaker could be anyone.
    """
    speaker = grid.speakers.get(utterance)
    if design.other_sentence and (speaker or not grid.speakers):
        return grid.recordings_by_speaker.get(speaker, ())
    return [utterance] if grid.has(grid.reference, utterance) else []


METHOD = Similarity()
