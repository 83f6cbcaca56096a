"""Transcription: listeners type what they hear, which gives a word error rate."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from earmark.errors import BadInput, Conflict, Unclear, Way
from earmark.formats.names import in_order
from earmark.formats.ratings.ways import passing_over
from earmark.formats.tables.table import Row, Table, parse_number, some_of
from earmark.methods.analysing.figures import rates
from earmark.methods.analysing.findings import Findings, Procedure, RateTerms, Rating, Screened, Terms
from earmark.methods.analysing.scaled import ScaledMethod
from earmark.methods.base import Impression
from earmark.methods.running.assignment import Block, assign_once
from earmark.methods.running.design import Design, setting
from earmark.methods.running.pool import Pool
from earmark.methods.running.trials import Answer, Clip, Expected, Gold, Grid, Item, Trial
from earmark.stats.components import Spread
from earmark.stats.word_errors import word_errors, words_of

_GOLD_ERROR_RATE = 50
_TEXTS = ("transcript", "expected_text")
_FEWEST_TO_EXCLUDE = 3  # answers: one or two clips may be beyond anyone
_ROUNDING = 0.51  # per cent
_LARGEST_FRACTION = 2
_POOLED = RateTerms(
    "Pooled word error rate",
    count="Errors",
    total="Words",
    meaning="The pooled rate is all of a system's errors over all its words, so long sentences weigh more.",
)


class TranscriptionDesign(Design):
    include_reference: bool = setting(True, "Have the reference transcribed like any system.")


class Transcription(ScaledMethod[TranscriptionDesign]):
    name = "transcription"
    title = "Transcription"
    summary = "Listeners type what they hear, which gives a word error rate."
    design = TranscriptionDesign
    scale = (0, 100)
    hides_text = True
    rates_reference = True
    extra_columns = telling_columns = _TEXTS
    measure = "Word error rate (%)"
    high_is_close = False
    counts_errors = True
    typical_spread = Spread(listener=3, sentence=8, noise=18, leniency=6, difficulty=10)
    typical_difference = 5
    terms = Terms(
        beats="is understood better than",
        a_above="B has fewer errors",
        b_above="A has fewer errors",
        answers="answers' error rates",
        unit=" %",
        gap_unit=" percentage points",
        direction="lower is better",
        figure="A system's figure is the mean of its answers' word error rates: lower is better, and extra "
        "words can take an answer past 100 %.",
        difference="A − B is in percentage points of word error rate: below 0, A is understood better.",
        task="typed their answers",
        scoring="An answer's word error rate (lower is better) is its substitutions, deletions and "
        "insertions over the words of the sentence, not capped at 100 %, without regard to case and "
        "punctuation; scripts written without spaces count by character. Systems were compared on the mean "
        "of these rates.",
    )
    usual_question = "Type what you hear."
    usual_instructions = (
        "You will hear short clips of speech, one at a time. Listen to each to its end, then type the "
        "words that you heard. Capitals and punctuation do not matter. If you are unsure, guess."
    )
    usual_choices = ()

    def items(self, grid: Grid, design: TranscriptionDesign) -> list[Item]:
        items = grid.single(grid.systems if design.include_reference else grid.others)
        in_checks = {clip.utterance for clip in design.gold_clips + design.trapping_clips}
        items = [item for item in items if item.utterance not in in_checks]
        if lacking := in_order(i.utterance for i in items if not words_of(grid.texts.get(i.utterance, ""))):
            raise Conflict(f"this test needs each utterance's text; there is none for {some_of(lacking)}")
        if design.n_gold and not design.gold_clips:
            grid.required_reference()  # a system may be hard to understand for anyone
        return items

    def draw(self, pool: Pool, design: TranscriptionDesign, rng: Random) -> list[Block]:
        """Leaves a sentence for each gold or trapping trial that Earmark makes: none is heard twice."""
        n_gold = 0 if design.gold_clips else design.n_gold
        n_traps = 0 if design.trapping_clips else design.n_traps
        budget = min(design.max_trials, max(1, pool.n_sentences - n_gold - n_traps))
        return [[(item, 1)] for item in assign_once(pool, budget=budget, rng=rng)]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: TranscriptionDesign, rng: Random) -> Gold:
        return Gold([clean], Expected(text, _GOLD_ERROR_RATE))

    def meets(self, answer: Answer, expected: Expected) -> bool:
        return _error_rate(str(answer), str(expected.answer)) <= expected.tolerance

    def record(self, trial: Trial, answer: Answer, design: TranscriptionDesign) -> dict[str, object]:
        rate = round(_error_rate(str(answer), trial.text), 6)
        return super().record(trial, rate, design) | {"transcript": answer, "expected_text": trial.text}

    def simulate(
        self, trial: Trial, design: TranscriptionDesign, impression: Impression, rng: Random
    ) -> Answer:
        caught = 0.4 + 0.65 * impression(trial.item.systems[0])
        return " ".join(word for word in trial.text.split() if rng.random() < caught)

    def recognises(self, table: Table) -> bool:
        """Ratings beside the texts may be the answers to another question."""
        if not super().recognises(table):
            return False
        if "rating" in table.columns and _n_other_ratings(table, [*map(_row_error_rate, table.rows)]):
            raise Unclear(
                f"{table.source}: it has transcripts, and a {table.heading('rating')} that is not their word "
                "error rate in per cent",
                [
                    Way({"method": self.name}, "the transcripts are the answers"),
                    passing_over(table, ["transcript"], f"{table.heading('rating')} holds the answers"),
                ],
            )
        return True

    def prepare(self, table: Table) -> Table:
        """Computes each rating from the two texts, so that a corrected transcript changes it."""
        if not super().recognises(table):
            if "rating" not in table.columns:
                table.require(*_TEXTS)
            return table
        errors = [*map(_row_error_rate, table.rows)]
        if other := _n_other_ratings(table, errors):
            table = table.noting(
                f"Rows whose {table.heading('rating')} is not the transcript's word error rate in per cent: "
                f"{other:,}. The transcripts were used."
            )
        if "wer" in table.columns:
            table = table.without(["wer"]).noting(
                "The column wer was passed over. If it is a recogniser's, give it as a file of scores."
            )
        if "utterance" not in table.columns:
            texts = [" ".join(words_of(row.text("expected_text"))) for row in table.rows]
            table = table.with_columns({"utterance": texts}, origin=table.origin("expected_text"))
        # In Earmark's export, the rating column already holds this error rate.
        origin = table.origin("transcript" if other or "rating" not in table.columns else "rating")
        return table.with_columns({"rating": [*map(str, errors)]}, origin=origin)

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        if asked not in {None, self.scale}:
            raise BadInput(f"{table.source}: word error rates are in per cent; leave out --scale")
        largest = max(filter(None, map(parse_number, table.values("rating"))), default=0)
        if not asked and "transcript" not in table.columns and 0 < largest <= _LARGEST_FRACTION:
            raise Unclear(
                f"{table.source}: no word error rate exceeds {largest:g}. "
                "If these are fractions, multiply them by 100",
                [Way({"scale": "0-100"}, "they are per cent")],
            )
        return super().choose_scale(table, self.scale)

    def read(self, row: Row, procedure: Procedure) -> Rating:
        return replace(super().read(row, procedure), words=len(words_of(row.text("expected_text"))))

    def to_rating(self, trial: Trial, answer: Answer, design: TranscriptionDesign) -> Rating:
        rating = super().to_rating(trial, _error_rate(str(answer), trial.text), design)
        return replace(rating, words=len(words_of(trial.text)))

    def screening_rule(self, procedure: Procedure) -> str:
        return (
            "typed something usable, with an error rate under 100 % at least once "
            f"(if they gave {_FEWEST_TO_EXCLUDE} answers or more)"
        )

    def screen_listener(self, ratings: Sequence[Rating], procedure: Procedure) -> Screened:
        if any(rating.value < 100 for rating in ratings):
            return Screened()
        reason = f"typed nothing usable: {len(ratings)} of {len(ratings)} answers had 100 % errors or more"
        return Screened(len(ratings) < _FEWEST_TO_EXCLUDE, reason)

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        findings = super().analyse(ratings, procedure)
        if all(rating.words for rating in ratings):
            pooled = rates(ratings, _errors_and_words, _POOLED.measure, most=math.inf, alpha=procedure.alpha)
            return replace(findings, rates=pooled, rate_terms=_POOLED)
        return replace(findings, notes=["There is no pooled word error rate without the texts."])


def _n_other_ratings(table: Table, errors: Sequence[float]) -> int:
    """How many rows have a rating that is not their word error rate."""
    ratings = (parse_number(row.text("rating")) for row in table.rows)
    pairs = zip(ratings, errors, strict=True)
    return sum(rating is not None and abs(rating - error) > _ROUNDING for rating, error in pairs)


def _errors_and_words(answer: Rating) -> tuple[int, int]:
    return round(answer.value * answer.words / 100), answer.words


def _row_error_rate(row: Row) -> float:
    """An empty transcript is an answer: nothing was understood."""
    if not words_of(row.text("expected_text")):
        raise row.error("the expected text has no words")
    return _error_rate(row.text("transcript"), row.text("expected_text"))


def _error_rate(typed: str, text: str) -> float:
    spoken = words_of(text)
    return 100 * word_errors(spoken, words_of(typed)) / max(1, len(spoken))


METHOD = Transcription()
