"""MUSHRA: several systems side by side, from 0 to 100, with a hidden reference and anchors among them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from statistics import fmean

from earmark.dsp.effects import STOP_BAND, low_pass
from earmark.errors import Conflict
from earmark.methods.analysing.findings import Findings, Procedure, Rating, Screened
from earmark.methods.analysing.scaled import ScaledMethod
from earmark.methods.base import Impression, nearest
from earmark.methods.grouping import group_by
from earmark.methods.running.assignment import Block, assign_sentences
from earmark.methods.running.design import Design, setting
from earmark.methods.running.pool import Pool, Tally
from earmark.methods.running.scales import numbered
from earmark.methods.running.trials import Answer, Clip, Expected, Gold, Grid, Item, Trial
from earmark.stats.components import Spread

_CUTOFFS_HZ = {"anchor35": 3500, "anchor70": 7000}
_BANDS = {10: "Bad", 30: "Poor", 50: "Fair", 70: "Good", 90: "Excellent"}
_MOST_SIGNALS = 12
_MOST_FAILED = 0.15  # of a listener's items
_WAIVED_ABOVE = 0.25  # if more of an item's listeners rate its anchor high, the anchor was too good


class MushraDesign(Design):
    sentences: int | None = setting(
        None, "Pages a listener gets. Default: what fits in max_trials.", ge=1, le=200
    )
    practice_trials: int = setting(1, "Unscored pages that come first.", ge=0, le=20)
    show_reference: bool = setting(True, "Offer the reference openly, besides the hidden one.")
    anchor35: bool = setting(True, "Add the reference low-passed at 3.5 kHz.")
    anchor70: bool = setting(True, "Add the reference low-passed at 7 kHz, if its rate is above 16 kHz.")


class Mushra(ScaledMethod[MushraDesign]):
    name = "mushra"
    title = "MUSHRA"
    summary = "Listeners rate all systems of a sentence side by side, from 0 to 100."
    design = MushraDesign
    layout = "switched"
    scale = (0, 100)
    rates_reference = True
    made_systems = tuple(_CUTOFFS_HZ)
    typical_spread = Spread(listener=7.5, sentence=8, noise=14.5, occasion=7, leniency=12, difficulty=2)
    typical_difference = 8
    most_systems = _MOST_SIGNALS
    usual_question = "How good does each version sound?"
    usual_instructions = (
        "Each page has several versions of one sentence. Switch between them as you like: the sound goes "
        "on from the same place. Rate each from 0 to 100 with its slider. If the page has a Reference, "
        "compare them with it: one version is the same as the Reference, and deserves 100."
    )
    usual_choices = numbered([_BANDS.get(value, "") for value in range(101)], start=0)

    def items(self, grid: Grid, design: MushraDesign) -> list[Item]:
        items = grid.single(grid.systems)
        if grid.reference:
            # Make an anchor only if its filter removes something. Uploaded anchors stay as they are.
            anchors = [
                name
                for name, cutoff in _CUTOFFS_HZ.items()
                if getattr(design, name)
                and name not in grid.utterances
                and cutoff * STOP_BAND < grid.reference_rate / 2
            ]
            items += [Item((name,), said) for name in anchors for said in grid.shared(grid.reference)]
        pages = [page for page in group_by(items, lambda item: item.utterance).values() if len(page) > 1]
        if crowded := next((page for page in pages if len(page) > _MOST_SIGNALS), None):
            raise Conflict(
                f"{crowded[0].utterance} would have {len(crowded)} sliders, with the hidden reference and "
                f"the anchors, and the limit is {_MOST_SIGNALS}; leave some out, or use mos"
            )
        return [item for page in pages for item in page]

    def draw(self, pool: Pool, design: MushraDesign, rng: Random) -> list[Block]:
        count = design.sentences or max(1, design.max_trials // pool.widest_sentence)
        return assign_sentences(pool, count=count, rng=rng)

    def practice(
        self, pool: Sequence[Item], scored: Sequence[Item], design: MushraDesign, rng: Random
    ) -> list[Block]:
        taken = set(scored)
        unscored_first = Pool(Tally(item, load=item in taken) for item in pool)
        return assign_sentences(unscored_first, count=design.practice_trials, rng=rng)

    def clips(self, item: Item, side: int, grid: Grid, design: MushraDesign, rng: Random) -> list[Clip]:
        (system,), reference = item.systems, grid.reference
        if reference is None or item.utterance not in grid.utterances[reference]:
            return [Clip("Play", system)]
        is_made = system not in grid.utterances
        sample = Clip("Play", reference, low_pass(_CUTOFFS_HZ[system])) if is_made else Clip("Play", system)
        return [Clip("Reference", reference, shared=True), sample] if design.show_reference else [sample]

    def gold(self, clean: Clip, ruined: Clip, text: str, design: MushraDesign, rng: Random) -> Gold:
        reference = [replace(clean, label="Reference", shared=True)] if design.show_reference else []
        return Gold([*reference, ruined], Expected(0, 40))

    def simulate(self, trial: Trial, design: MushraDesign, impression: Impression, rng: Random) -> Answer:
        sample = trial.clips[-1]
        if sample.effect:
            return rng.randint(15, 35) if trial.item.systems == ("anchor35",) else rng.randint(55, 80)
        if sample.system == trial.clips[0].system and trial.clips[0].shared:
            return rng.randint(92, 100)
        return nearest(self.choices(design), 0.95 * impression(sample.system))

    def screening_rule(self, procedure: Procedure) -> str | None:
        limit = f"{_limit(procedure):g} on at most {100 * _MOST_FAILED:g} % of the items"
        waiver = f"not counting items on which over {100 * _WAIVED_ABOVE:g} % of the listeners did"
        rules = [
            procedure.reference and f"rated the hidden reference below {limit}",
            procedure.anchor and f"rated {procedure.anchor} above {limit} ({waiver})",
        ]
        return " and ".join(filter(None, rules)) or None

    def screen(self, listeners: Mapping[str, Sequence[Rating]], procedure: Procedure) -> dict[str, Screened]:
        limit = _limit(procedure)
        named = (r for ratings in listeners.values() for r in ratings if r.utterance)
        anchors = group_by((r for r in named if r.systems[0] == procedure.anchor), lambda r: r.utterance)
        waived = {item for item in anchors if fmean(r.value > limit for r in anchors[item]) > _WAIVED_ABOVE}

        def verdict(ratings: Sequence[Rating]) -> Screened:
            failures = {
                f"rated the hidden reference below {limit:g}": [
                    r.value < limit for r in ratings if r.systems[0] == procedure.reference
                ],
                f"rated {procedure.anchor} above {limit:g}": [
                    r.value > limit and r.utterance not in waived
                    for r in ratings
                    if r.systems[0] == procedure.anchor
                ],
            }
            faults = [
                f"{fault} on {sum(items)} of {len(items)} items"
                for fault, items in failures.items()
                if items and sum(items) / len(items) > _MOST_FAILED
            ]
            return Screened(not faults, "; ".join(faults) or None)

        return {name: verdict(ratings) for name, ratings in listeners.items()}

    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings:
        findings = super().analyse(ratings, procedure)
        if procedure.reference or not ratings:
            return findings
        note = "There is no hidden reference, so nobody is screened on one."
        if not procedure.exported:
            note += " If there was one, name it as the reference."
        return replace(findings, notes=[*findings.notes, note])


def _limit(procedure: Procedure) -> float:
    """90 on a scale of 0 to 100."""
    low, high = procedure.scale
    return low + (high - low) * 9 / 10


METHOD = Mushra()
