"""The intonation test of Clark and Dusterhoff (1999): how far is a system's melody from the reference's?"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from pydantic import Field

from earmark.dsp.pitch.melody import melody_distance
from earmark.errors import BadInput, Conflict
from earmark.formats.names import in_order
from earmark.formats.tables.table import Row, Table
from earmark.methods.analysing.findings import Procedure, Rating, Screened, Terms
from earmark.methods.analysing.scaled import ScaledMethod
from earmark.methods.base import Impression, Melodies
from earmark.methods.running.design import QUALITY, Design, Line, Record, setting
from earmark.methods.running.pool import Pool
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import Answer, Clip, Example, Expected, Gold, Grid, Item, Trial

_PAGE = 6  # one pair in six is a control
_FEWEST_CATEGORIES = 4


class ExamplePair(Record):
    system: Line
    utterance: Line
    score: int | None = Field(default=None, ge=0, le=4)


class IntonationDesign(Design):
    examples: list[ExamplePair] | None = setting(
        None, "Pairs for the introduction, each against the reference.", max_length=20
    )
    drop_narrow_range: bool = setting(False, "Exclude listeners who never answered 4.", QUALITY, late=True)

    def analysis_options(self) -> dict[str, Any]:
        return super().analysis_options() | {"drop_narrow_range": self.drop_narrow_range}


class Intonation(ScaledMethod[IntonationDesign]):
    name = "intonation"
    title = "Intonation difference"
    summary = "Listeners rate from 0 to 4 how far a system's melody is from the reference's."
    design = IntonationDesign
    scale = (0, 4)
    layout = "rows"
    page_size = _PAGE
    judges_f0 = True
    demo_audio = "intonation"
    extra_columns = ("control", "side")
    telling_columns = ("control",)
    measure = "Rescaled difference"
    rescaled_leads = True
    high_is_close = False
    # Rescaling stretches the ratings of those who keep to a part of the scale.
    typical_spread = ScaledMethod.typical_spread.scaled(1.1)
    terms = Terms(beats="sounds closer to the reference than")
    usual_question = "How different is the intonation?"
    usual_instructions = (
        "You will hear pairs of clips with the same words. Attend only to the intonation: the melody, "
        "the way the voice rises and falls. Rate each pair from 0, no audible difference, to 4, "
        "no audible similarity. Try to use the whole scale."
    )
    usual_choices = numbered(["No audible difference", "", "", "", "No audible similarity"], start=0)

    def items(self, grid: Grid, design: IntonationDesign) -> list[Item]:
        reference = grid.required_reference()
        for example in design.examples or ():
            if not (grid.has(reference, example.utterance) and grid.has(example.system, example.utterance)):
                raise Conflict(f"the example {example.system}/{example.utterance} is not among the stimuli")
        pairs = grid.against_reference()
        count = self.control_count(len(pairs), design.max_trials)
        return pairs + _controls(pairs, reference, count) if pairs else []

    def check_size(self, items: Sequence[Item], design: IntonationDesign) -> None:
        trials = len(self.draw(Pool.unrated(items), design, Random(0)))  # equal shares may leave room unused
        if trials < _FEWEST_CATEGORIES:
            remedy = "add systems or utterances" if len(items) < _FEWEST_CATEGORIES else "raise max_trials"
            raise Conflict(
                f"each listener would rate only {trials} pairs, and be excluded for using fewer than four of "
                f"the five categories; {remedy}"
            )

    def control_count(self, stimuli: int, max_trials: int) -> int:
        return max(1, min(round(stimuli / (_PAGE - 1)), round(max_trials / _PAGE)))

    def clips(self, item: Item, side: int, grid: Grid, design: IntonationDesign, rng: Random) -> list[Clip]:
        other = item.systems[0] if item.control else grid.required_reference()
        first, second = (other, item.systems[0])[::side]
        return [Clip("A", first), Clip("B", second)]

    def examples(self, grid: Grid, design: IntonationDesign, melodies: Melodies) -> list[Example]:
        reference = grid.required_reference()

        def example(system: str, utterance: str, score: int | None) -> Example:
            return Example(utterance, [Clip("A", reference), Clip("B", system)], score)

        def distance(pair: Item) -> float:
            """-1 for an unvoiced clip, so that it is not chosen."""
            first, second = (melodies[system, pair.utterance] for system in (reference, *pair.systems))
            return melody_distance(first, second) if first and second else -1

        if design.examples is not None:
            return [example(pair.system, pair.utterance, pair.score) for pair in design.examples]
        farthest = max(grid.against_reference(), key=distance)
        return [
            example(reference, farthest.utterance, 0),
            example(farthest.systems[0], farthest.utterance, None),
        ]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: IntonationDesign, rng: Random) -> Gold:
        return Gold([replace(clean, label="A"), replace(clean, label="B")], Expected(0, 1))

    def record(self, trial: Trial, answer: Answer, design: IntonationDesign) -> dict[str, object]:
        item = trial.item
        side = None if item.control else "b" if trial.side > 0 else "a"
        return super().record(trial, answer, design) | {"control": item.control, "side": side}

    def simulate(self, trial: Trial, design: IntonationDesign, impression: Impression, rng: Random) -> Answer:
        if trial.item.control:
            return int(rng.random() < 0.15)
        return min(4, max(0, round(4 - 4 * impression(trial.item.systems[0]))))

    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        if asked not in {None, self.scale}:
            raise BadInput(f"{table.source}: the intonation scale is 0-4; for other scales give --method mos")
        return super().choose_scale(table, self.scale)

    def read(self, row: Row, procedure: Procedure) -> Rating:
        if "listener" in row.cells and row.number("rating") not in range(5):
            raise row.error(f"the rating {row.text('rating')} is off the scale: it must be 0, 1, 2, 3 or 4")
        rating = super().read(row, procedure)
        # The reference against itself is an identical pair, whether marked or not.
        return replace(rating, control=row.flag("control") or rating.systems[0] == procedure.reference)

    def treatment(self, rating: Rating) -> object:
        return rating.systems, rating.utterance, rating.control

    def screening_rule(self, procedure: Procedure) -> str:
        narrow = ", among them 4" if procedure.drop_narrow_range else ""
        return (
            f"rated every identical control pair 0 or 1 and used at least four of the five categories{narrow}"
        )

    def screen_listener(self, ratings: Sequence[Rating], procedure: Procedure) -> Screened:
        faults = []
        if worst := max((r.value for r in ratings if r.control and r.value > 1), default=None):
            faults.append(f"rated an identical control pair {worst:g}")
        used = {rating.value for rating in ratings}
        if len(used) < _FEWEST_CATEGORIES:
            faults.append(f"used only {len(used)} of the five categories")
        if faults:
            return Screened(False, "; ".join(faults))
        return Screened() if 4 in used else Screened(not procedure.drop_narrow_range, "stayed within 0-3")


def _controls(pairs: Sequence[Item], reference: str, count: int) -> list[Item]:
    """Identical pairs, spread over the utterances. As in the paper, reference and systems take turns."""
    utterances = in_order(pair.utterance for pair in pairs)
    spare = list(pairs)
    controls: list[Item] = []
    for turn in range(count):
        utterance = utterances[turn * len(utterances) // count]
        control = Item((reference,), utterance, control=True)
        if turn % 2 or control in controls:
            used = [chosen.systems for chosen in controls]
            pair = min(spare, key=lambda pair: (pair.utterance != utterance, used.count(pair.systems)))
            spare.remove(pair)
            control = replace(pair, control=True)
        controls.append(control)
    return controls


METHOD = Intonation()
