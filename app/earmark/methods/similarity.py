"""Speaker similarity, as in the Voice Conversion Challenge: the same speaker or not, from 1 to 4."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from earmark.errors import Conflict
from earmark.methods.analysing.figures import rates
from earmark.methods.analysing.findings import Findings, RateTerms, Rating, Study, Terms
from earmark.methods.analysing.scaled import NullPairMethod
from earmark.methods.running.design import Design, setting
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import PROMPT, Clip, Expected, Gold, Grid, Item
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
        False,
        "Without a prompt, the reference says another sentence of the same speaker. "
        "If there are several speakers, name them in an utterance table.",
    )


class Similarity(NullPairMethod[SimilarityDesign]):
    name = "similarity"
    title = "Speaker similarity"
    summary = "Listeners say from 1 to 4 whether a system sounds like the speaker of the prompt or reference."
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
        return Gold([replace(clean, label="Reference"), replace(clean, label="Sample")], Expected(4, 1))

    def analyse(self, ratings: Sequence[Rating], study: Study) -> Findings:
        findings = super().analyse(ratings, study)
        if not self.has_usual_scale(study):
            return findings
        same = rates(ratings, lambda rating: (int(rating.value >= _SAME_FROM), 1), _SAME.measure, most=100)
        return replace(findings, rates=same, rate_terms=_SAME)


def _recordings_for(utterance: str, grid: Grid, design: SimilarityDesign) -> Sequence[str]:
    """The reference's utterances that are in this utterance's voice.

    If no speaker is named at all, there is taken to be one. If some are, an unnamed speaker could be anyone.
    """
    speaker = grid.speakers.get(utterance)
    if design.other_sentence and (speaker or not grid.speakers):
        return grid.recordings_by_speaker.get(speaker, ())
    return [utterance] if grid.has(grid.reference, utterance) else []


METHOD = Similarity()
