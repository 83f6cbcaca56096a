"""ABX: which of A and B is closer to the reference X? In discrimination, X is A or B itself."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import fmean
from typing import Literal, Self

from pydantic import model_validator

from earmark.errors import BadInput
from earmark.formats.tables.table import Row, Table
from earmark.methods.analysing.analysis import two_way
from earmark.methods.analysing.findings import (
    Comparison,
    Discrimination,
    Findings,
    Judged,
    Procedure,
    Rating,
    SideBias,
    compare,
)
from earmark.methods.analysing.paired import VOTES, PairedDesign, PairedMethod, by_pair
from earmark.methods.base import Impression
from earmark.methods.grouping import group_by
from earmark.methods.running.design import setting
from earmark.methods.running.trials import Answer, Choice, Clip, Gold, Grid, Item, Trial
from earmark.stats.components import Spread
from earmark.stats.friedman import Friedman
from earmark.stats.significance import binomial_p

# webMUSHRA records whether an answer was right, not which side was chosen.
_MARKS = {"correct": "a", "incorrect": "b", "undecided": "equal"}
_ONE_SIDED = SideBias(reason="the table does not show X on both sides")


class AbxDesign(PairedDesign):
    task: Literal["similarity", "discrimination"] = setting(
        "similarity", "In similarity X is the reference; in discrimination it is A or B."
    )

    @model_validator(mode="after")
    def _ranks_if_steered(self) -> Self:
        if self.discriminates and self.goal != "balanced":
            raise ValueError(f"goal: a discrimination test ranks nothing, so it cannot be {self.goal}")
        return self

    @property
    def discriminates(self) -> bool:
        return self.task == "discrimination"


class Abx(PairedMethod[AbxDesign]):
    name = "abx"
    title = "ABX"
    summary = "Listeners say which of two systems is closer to the reference."
    design = AbxDesign
    terms = replace(PairedMethod.terms, beats="sounds closer to the reference than")
    typical_spread = Spread(listener=0.25, sentence=0.3, noise=0.92)  # a variance of 1: guesses, and no Equal
    extra_columns = ("x",)
    telling_columns = ("system_a", "x")

    def question(self, design: AbxDesign) -> str:
        return "Is X the same as A or as B?" if design.discriminates else "Which is closer to X?"

    def instructions(self, design: AbxDesign) -> str:
        task = (
            "X is the same clip as either A or B: say which. If you cannot tell, guess."
            if design.discriminates
            else "Then say whether A or B sounds more like X. Choose Equal if neither is closer."
        )
        return f"You will hear three clips of a sentence: A, B and X. Listen to each to its end. {task}"

    def choices(self, design: AbxDesign) -> Sequence[Choice]:
        return super().choices(design)[: 2 if design.discriminates else 3]

    def items(self, grid: Grid, design: AbxDesign) -> list[Item]:
        if design.discriminates:
            # The main question of such a test is whether a system can be told from the reference.
            return super().items(grid, design.model_copy(update={"include_reference": True}))
        recorded = grid.utterances[grid.required_reference()]
        return [item for item in super().items(grid, design) if item.utterance in recorded]

    def clips(self, item: Item, side: int, grid: Grid, design: AbxDesign, rng: Random) -> list[Clip]:
        x = rng.choice(item.systems) if design.discriminates else grid.required_reference()
        return [*super().clips(item, side, grid, design, rng), Clip("X", x)]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: AbxDesign, rng: Random) -> Gold:
        gold = super().gold(clean, ruined, text, design, rng)
        return replace(gold, clips=[*gold.clips, replace(clean, label="X")])

    def record(self, trial: Trial, answer: Answer, design: AbxDesign) -> dict[str, object]:
        return super().record(trial, answer, design) | {
            "x": _which_is_x(trial) if design.discriminates else "reference"
        }

    def simulate(self, trial: Trial, design: AbxDesign, impression: Impression, rng: Random) -> Answer:
        closer = super().simulate(trial, design, impression, rng)
        if not design.discriminates:
            return closer
        return rng.choice("ab") if closer == "equal" else _which_is_x(trial)

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        answered = (row for row in table.rows if not row.is_missing("rating"))
        tasks = {r.text("x").lower() in {"a", "b"} or r.text("rating").lower() in _MARKS for r in answered}
        if len(tasks) > 1:
            raise BadInput(f"{table.source}: x is a or b in some rows only; analyse the two tasks apart")
        return super().choose_scale(table, asked)

    def read(self, row: Row, procedure: Procedure) -> Rating:
        if mark := _MARKS.get(row.text("rating").lower()):
            return replace(super().read(row.with_cells({"rating": mark}), procedure), truth=VOTES["a"])
        rating, x = super().read(row, procedure), row.text("x").lower()
        if x not in {"a", "b"}:
            if x != "reference" and row.text("x") in rating.systems:
                raise row.error("x must be a or b (which one was repeated), or `reference`")
            return rating
        if rating.value == 0:
            raise row.error("equal is no answer when X is A or B")
        return replace(rating, truth=VOTES[x])

    def to_rating(self, trial: Trial, answer: Answer, design: AbxDesign) -> Rating:
        rating = super().to_rating(trial, answer, design)
        return replace(rating, truth=VOTES[_which_is_x(trial)]) if design.discriminates else rating

    def contrasts(self, ratings: Sequence[Rating], procedure: Procedure) -> list[Rating]:
        """In discrimination, +1 for a right answer and -1 for a wrong one."""
        turned = super().contrasts(ratings, procedure)
        return [
            r if r.truth is None else replace(r, value=r.value * r.truth)
            for r in turned
            if r.truth is None or r.value
        ]

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        if all(rating.truth is None for rating in ratings):
            return super().analyse(ratings, procedure)
        decided = self.contrasts(ratings, procedure)
        pairs, model = by_pair(decided), two_way(decided, procedure.alpha)
        tests = compare({pair: self.mean_lead(model, pair, procedure) for pair in pairs}, procedure.alpha)
        found = {(test.a, test.b): test for test in tests}
        # A table that says only "correct" or "incorrect" is read as if X were always A.
        sided = any(rating.truth == VOTES["b"] for rating in ratings)
        return Findings(
            measure="Share correct",
            friedman=Friedman(reason="a discrimination test does not rank the systems"),
            discriminations=[
                _discrimination(pair, answers, found.get(pair)) for pair, answers in by_pair(ratings).items()
            ],
            side_bias=self.side_bias(ratings) if sided else _ONE_SIDED,
            judged=[judged for marks in pairs.values() for judged in _judged(marks, procedure)],
            high_is_close=False,
        )


def _which_is_x(trial: Trial) -> str:
    return "a" if trial.clips[2].system == trial.clips[0].system else "b"


def _discrimination(
    pair: tuple[str, str], answers: Sequence[Rating], test: Comparison | None
) -> Discrimination:
    """`test` counts right answers as +1 and wrong ones as -1. Its interval is turned into shares correct."""
    n, correct = sum(r.value != 0 for r in answers), sum(r.value == r.truth for r in answers)
    counts = (*pair, n, correct, len(answers) - n)
    if test is None:
        return Discrimination(*counts, reason="every answer was undecided")
    low, high = (None if end is None else (end + 1) / 2 for end in (test.ci_low, test.ci_high))
    heard = test.significant and test.difference > 0
    return Discrimination(
        *counts, correct / n, low, high, test.p, test.p_adjusted, heard, binomial_p(correct, n), test.reason
    )


def _judged(marks: Sequence[Rating], procedure: Procedure) -> list[Judged]:
    """The metrics measure the distance from the reference, so only pairs with it count."""
    if procedure.reference not in marks[0].systems:
        return []
    system = tuple(name for name in marks[0].systems if name != procedure.reference)
    parts = [(None, marks), *group_by(marks, lambda mark: mark.utterance).items()]
    return [
        Judged(system, utterance, fmean(mark.value > 0 for mark in part), part)
        for utterance, part in parts
        if utterance != ""
    ]


METHOD = Abx()
