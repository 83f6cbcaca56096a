"""Comparison MOS: two systems say the same utterance, and B is rated against A from -3 to +3."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from statistics import fmean
from typing import Any, Self

from pydantic import model_validator

from earmark.errors import BadInput, Conflict, Unclear, Way
from earmark.formats.names import in_order
from earmark.formats.ratings.ways import no_column
from earmark.formats.tables.table import Row, Table, parse_number, some_of
from earmark.methods.analysing.analysis import two_way
from earmark.methods.analysing.figures import distributions
from earmark.methods.analysing.findings import Findings, Procedure, Rating, SideBias, Terms, within
from earmark.methods.analysing.paired import PairedDesign, PairedMethod, anchor_of, votes_of_each_system
from earmark.methods.base import Impression, nearest
from earmark.methods.grouping import group_by
from earmark.methods.running.design import Line, setting
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import Answer, Clip, Expected, Gold, Grid, Item, Trial
from earmark.stats.components import Spread
from earmark.stats.twoway import Estimate, TwoWay

_WORSE = ["Much worse", "Worse", "Slightly worse"]


class CmosDesign(PairedDesign):
    anchor: Line | None = setting(
        None, "Compare each system with this one only, which stands at 0. Without it, every pair is rated."
    )

    @model_validator(mode="after")
    def _pairs_are_free_if_steered(self) -> Self:
        if self.anchor and self.goal != "balanced":
            raise ValueError(f"goal: {self.goal} chooses among all pairs, so leave out the anchor")
        return self

    def analysis_options(self) -> dict[str, Any]:
        """Ratings of a single pair do not show which of its systems is the anchor."""
        return super().analysis_options() | ({"anchor": self.anchor} if self.anchor else {})


class Cmos(PairedMethod[CmosDesign]):
    name = "cmos"
    title = "Comparison MOS"
    acronym = "CMOS"
    summary = (
        "Listeners rate one system against another from -3 to +3: every pair, or each against an anchor."
    )
    design = CmosDesign
    scale = (-3, 3)
    graded = True
    telling_columns = ("system_a", "rating")
    typical_spread = Spread(listener=0.35, sentence=0.42, noise=1)
    measure = "Mean comparison score"
    terms = Terms(
        beats="sounds better than",
        a_above="A is better",
        b_above="B is better",
        answers="comparison scores",
        direction="above 0 is better",
        figure="A system's score is how much better it sounds than the others, on average over them all.",
        difference="A − B is the pair's CMOS: how much better A sounded than B, whichever was played first.",
        scoring="Each rating was signed to say how much better one system of the pair sounded than the "
        "other, whichever was played first, and each pair's mean was tested against 0.",
    )
    usual_choices = numbered(
        [*_WORSE, "About the same", "Slightly better", "Better", "Much better"], start=-3
    )
    usual_question = "How does B sound, compared with A?"
    usual_instructions = (
        "You will hear two versions of a sentence, A and B. Listen to both to the end, "
        "then say how much better or worse B sounds than A."
    )

    def items(self, grid: Grid, design: CmosDesign) -> list[Item]:
        if (anchor := design.anchor) is None:
            return super().items(grid, design)
        if anchor not in grid.systems:
            raise Conflict(f"the anchor {anchor!r} is not among the systems: {some_of(grid.systems, 20)}")
        pairs = (tuple(in_order([anchor, rival])) for rival in design.compared(grid) if rival != anchor)
        return [Item(pair, utterance) for pair in pairs for utterance in grid.shared(*pair)]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: CmosDesign, rng: Random) -> Gold:
        gold = super().gold(clean, ruined, text, design, rng)
        return replace(gold, expected=Expected(3 if gold.expected.answer == "b" else -3, 1))

    def favoured_side(self, answer: Answer) -> int:
        return (float(answer) < 0) - (float(answer) > 0)

    def simulate(self, trial: Trial, design: CmosDesign, impression: Impression, rng: Random) -> Answer:
        lead = impression(trial.clips[1].system) - impression(trial.clips[0].system)
        return nearest(self.choices(design), 0.5 + 0.6 * lead)

    def recognises(self, table: Table) -> bool:
        """Not if the ratings are only 0 and 1, 1 and 2, or -1 and +1: these could be codes for a side."""
        if not super().recognises(table):
            return False
        numbers = [number for number in map(parse_number, table.values("rating")) if number is not None]
        return bool(numbers) and min(numbers) < 0 and max(map(abs, numbers)) > 1

    def prepare(self, table: Table) -> Table:
        rows = [r for r in table.rows if not r.text("system_a") or r.text("system_a") != r.text("system_b")]
        return table.keeping(rows, "as a system against itself")

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        table.require("system_a", "system_b")
        if "listener" not in table.columns:
            raise no_column(table, "listener")
        table.check_decimal_marks("rating")
        if asked and asked[0] != -asked[1]:
            raise BadInput(f"{table.source}: a comparison's scale has 0 in its middle, such as -3 to 3")
        return asked or self.scale

    def check(self, table: Table, procedure: Procedure) -> None:
        super().check(table, procedure)
        if table.values("rating") and not (procedure.positive or procedure.exported):
            raise Unclear(
                f"{table.source}: it does not say which side a positive rating favours, and tools differ",
                (
                    Way({"positive": side}, f"above 0, {table.heading(f'system_{side}')} sounded better")
                    for side in "ba"
                ),
            )

    def lead_of_first(self, row: Row, procedure: Procedure) -> float:
        value, (low, high) = row.number("rating"), procedure.scale
        if not low <= value <= high:
            raise row.error(
                f"the rating {value:g} is off the scale {low:g} to {high:g}; correct it, or give --scale"
            )
        return value if procedure.positive == "a" else -value

    def to_rating(self, trial: Trial, answer: Answer, design: CmosDesign) -> Rating:
        return replace(super().to_rating(trial, answer, design), value=-float(answer))

    def mean_lead(self, model: TwoWay, condition: tuple[str, ...], procedure: Procedure) -> Estimate:
        return within(model.lead(condition), *procedure.scale)

    def test_sides(self, ratings: Sequence[Rating], counted: SideBias) -> SideBias:
        """Subtracts each pair's difference first: if one order is more common, it would look like a bias."""
        orders = group_by(ratings, lambda rating: rating.systems)
        means = {order: fmean(r.value for r in orders[order]) for order in orders if order[::-1] in orders}
        both = [rating for rating in ratings if rating.systems in means]
        gains = [(means[r.systems] - means[r.systems[::-1]]) / 2 - r.value for r in both]
        # The differences were fitted to these same answers, so widen the residuals for the lost freedom.
        mean, widen = fmean(gains), (len(both) / (len(both) - len(means) / 2)) ** 0.5
        rows = [
            replace(r, systems=(), value=mean + widen * (g - mean)) for r, g in zip(both, gains, strict=True)
        ]
        bias = two_way(rows).lead(())
        return replace(
            counted, p=bias.p, reason=bias.reason, advantage=mean, ci_low=bias.ci_low, ci_high=bias.ci_high
        )

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        anchor = anchor_of(ratings, procedure)
        scores = group_by(votes_of_each_system(ratings), lambda score: score.systems[0])
        return replace(
            super().analyse(ratings, procedure),
            distributions=distributions({s: scores[s] for s in scores if s != anchor}, procedure.scale),
        )


METHOD = Cmos()
