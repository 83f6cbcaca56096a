"""Transcription: listeners type what they hear, which gives a word error rate."""

from collections.abc import Sequence
from random import Random

from earmark.errors import Conflict
from earmark.formats.names import in_order
from earmark.formats.tables import some_of
from earmark.methods.assignment import Block, Tally, assign_once
from earmark.methods.base import Impression, Method
from earmark.methods.design import Design, setting
from earmark.methods.scaled import ScaledAnalysis
from earmark.methods.trials import Answer, Choice, Clip, Expected, Gold, Grid, Item, Trial
from earmark.stats.word_errors import word_errors, words_of

_GOLD_ERROR_RATE = 50


class TranscriptionDesign(Design):
    include_reference: bool = setting(True, "Have the reference transcribed like any system.")


class Transcription(ScaledAnalysis, Method[TranscriptionDesign]):
    name = "transcription"
    title = "Transcription"
    summary = "Listeners type what they hear, which gives a word error rate."
    design = TranscriptionDesign
    scale = (0, 100)
    hides_text = True
    rates_reference = True
    extra_columns = ("transcript", "expected_text")
    measure = "Word error rate (%)"
    high_is_close = False
    beats = "is understood better than"

    def question(self, design: TranscriptionDesign) -> str:
        return "Type what you hear."

    def instructions(self, design: TranscriptionDesign) -> str:
        return (
            "You will hear short clips of speech, one at a time. Listen to each to its end, then type the "
            "words that you heard. Capitals and punctuation do not matter. If you are unsure, guess."
        )

    def choices(self, design: TranscriptionDesign) -> Sequence[Choice]:
        return []

    def items(self, grid: Grid, design: TranscriptionDesign) -> list[Item]:
        items = grid.single(grid.systems if design.include_reference else grid.others)
        in_checks = {clip.utterance for clip in design.gold_clips + design.trapping_clips}
        items = [item for item in items if item.utterance not in in_checks]
        if lacking := in_order(i.utterance for i in items if not words_of(design.texts.get(i.utterance, ""))):
            raise Conflict(f"this test needs each utterance's text; there is none for {some_of(lacking)}")
        if design.n_gold and not design.gold_clips:
            grid.required_reference()  # a system may be hard to understand for anyone
        return items

    def draw(self, pool: Sequence[Tally], design: TranscriptionDesign, rng: Random) -> list[Block]:
        """Made checks take sentences of their own."""
        made = design.n_gold * (not design.gold_clips) + design.n_traps * (not design.trapping_clips)
        budget = min(design.max_trials, max(1, len({tally.item.utterance for tally in pool}) - made))
        return [[(item, 1)] for item in assign_once(pool, budget=budget, rng=rng)]

    def clips(
        self, item: Item, side: int, grid: Grid, design: TranscriptionDesign, rng: Random
    ) -> list[Clip]:
        return [Clip("Play", item.systems[0])]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: TranscriptionDesign, rng: Random) -> Gold:
        return Gold([clean], Expected(text, _GOLD_ERROR_RATE))

    def meets(self, answer: Answer, expected: Expected) -> bool:
        return _error_rate(str(answer), str(expected.answer)) <= expected.tolerance

    def record(self, trial: Trial, answer: Answer, design: TranscriptionDesign) -> dict[str, object]:
        text = design.texts[trial.item.utterance]
        rate = round(_error_rate(str(answer), text), 6)
        return super().record(trial, rate, design) | {"transcript": answer, "expected_text": text}

    def simulate(
        self, trial: Trial, design: TranscriptionDesign, impression: Impression, rng: Random
    ) -> Answer:
        caught = 0.4 + 0.65 * impression(trial.item.systems[0])
        return " ".join(word for word in design.texts[trial.item.utterance].split() if rng.random() < caught)


def _error_rate(typed: str, text: str) -> float:
    spoken = words_of(text)
    return 100 * word_errors(spoken, words_of(typed)) / max(1, len(spoken))


METHOD = Transcription()
