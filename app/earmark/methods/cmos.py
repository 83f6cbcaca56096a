"""Comparison MOS: two systems say the same utterance, and B is rated against A from -3 to +3."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from earmark.methods.base import Impression, nearest
from earmark.methods.paired import PairedDesign, PairedMethod
from earmark.methods.scales import numbered
from earmark.methods.trials import Answer, Choice, Clip, Expected, Gold, Trial


class Cmos(PairedMethod[PairedDesign]):
    name = "cmos"
    title = "Comparison MOS"
    summary = "Listeners rate one system against another, from -3 to +3."
    design = PairedDesign
    scale = (-3, 3)

    def question(self, design: PairedDesign) -> str:
        return "How does B sound, compared with A?"

    def instructions(self, design: PairedDesign) -> str:
        return (
            "You will hear two versions of a sentence, A and B. Listen to both to the end, "
            "then say how much better or worse B sounds than A."
        )

    def choices(self, design: PairedDesign) -> Sequence[Choice]:
        worse = ["Much worse", "Worse", "Slightly worse"]
        return numbered([*worse, "About the same", "Slightly better", "Better", "Much better"], start=-3)

    def gold(self, clean: Clip, ruined: Clip, text: str, design: PairedDesign, rng: Random) -> Gold:
        gold = super().gold(clean, ruined, text, design, rng)
        return replace(gold, expected=Expected(3 if gold.expected.answer == "b" else -3, 1))

    def favoured_side(self, answer: Answer) -> int:
        return (float(answer) < 0) - (float(answer) > 0)

    def simulate(self, trial: Trial, design: PairedDesign, impression: Impression, rng: Random) -> Answer:
        lead = impression(trial.clips[1].system) - impression(trial.clips[0].system)
        return nearest(self.choices(design), 0.5 + 0.6 * lead)


METHOD = Cmos()
