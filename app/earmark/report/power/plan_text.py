"""A plan in plain sentences."""

from dataclasses import replace
from math import ceil

from earmark.methods import find_method
from earmark.report.power.plan import Plan, Shortfall
from earmark.report.power.sizing import MOST, Size
from earmark.report.power.timing import Timing
from earmark.report.wording import TextTable, counted, listing, percent, text_table

_LONG_TEST = 120  # trials


def plan_sentences(plan: Plan) -> list[str]:
    """The answer first, and last what it rests on."""
    if not plan.further:
        return [*_answer(plan), *_stopping(plan), *_now(plan), *plan.notes, " ".join(_basis(plan))]
    answers = [f"{one.question}: {' '.join(_answer(one))}" for one in (plan, *plan.further)]
    rest = f"Take the most listeners and the most sentences here. What follows is for {plan.question}."
    if plan.limit:
        rest = f"What follows is for {plan.question}."
    return [*answers, rest, *plan_sentences(replace(plan, further=()))[len(_answer(plan)) :]]


def _answer(plan: Plan) -> list[str]:
    if plan.shortfall:
        return _out_of_reach(plan, plan.shortfall)
    assert plan.size
    size = plan.size
    if plan.limit:
        return [_what_it_buys(plan, size), _expense(plan, size), *_asked_difference(plan, size)]
    who = _both(size)
    if plan.for_experiment:
        who = f"With this experiment's {counted(size.sentences, 'sentence')}, {size.listeners:,} listeners"
    return [f"{who} find {_aim(plan)} {_how_often(size.power)}. {_sitting(size)}", _expense(plan, size)]


def _what_it_buys(plan: Plan, size: Size) -> str:
    minutes, wanted = plan.goal.minutes, _how_often(plan.goal.power)
    means = f"With {minutes:,.10g} listener-minutes" if minutes else "With this experiment's budget"
    found = f"no difference among {plan.systems} systems is found {wanted}"
    if size.detectable:
        found = (
            f"the smallest difference among {plan.systems} systems that is found {wanted} is "
            f"{_gap(size.detectable)} {plan.unit}"
        )
    return f"{means}, {found}. That is with {_both(size)}. {_sitting(size)}"


def _asked_difference(plan: Plan, size: Size) -> list[str]:
    if not plan.goal.difference:
        return []
    found = f"A difference of {plan.difference:g} is found {_how_often(size.power)}."
    wanted = percent(plan.goal.power)
    if (needed := plan.needed) is None:
        return [f"{found} For {wanted}, not even {MOST:,} listeners are enough."]
    cost = f", at a cost of {_amount(needed.cost)}" if needed.cost else ""
    return [
        f"{found} For {wanted} it takes {_both(needed)}: {needed.ratings:,} ratings and "
        f"{_minutes(needed)} listener-minutes{cost}."
    ]


def _expense(plan: Plan, size: Size) -> str:
    budget = "" if plan.limit == "budget" else " (the budget to set)"
    time = (
        f"{counted(size.listeners, 'listener')} give {size.ratings:,} ratings{budget} in {_minutes(size)} "
        f"listener-minutes, about {size.minutes / size.listeners:.0f} each."
    )
    if not size.cost:
        return time
    pay = f"{plan.goal.pay:,.12g}"
    return f"{time} At {pay} an hour that costs {_amount(size.cost)}, and a platform's fee comes on top."


def _stopping(plan: Plan) -> list[str]:
    if not plan.spent:
        return []
    shares = listing([f"{percent(one.share)} if it is {_gap(one.difference)}" for one in plan.spent])
    if plan.systems == 2:
        spent = f"On average the test spends this much of the budget, by the true difference: {shares}."
    else:
        spent = (
            f"On average a pair takes this much of the budget, by its true difference: {shares}. "
            "The test goes on while another pair may still be decided."
        )
    return [f"The size allows for the stricter test that stopping early needs. {spent}"]


def _gap(difference: float) -> str:
    return f"{difference:.2f}" if difference >= 0.1 else f"{difference:.2g}"


def _minutes(size: Size) -> str:
    """Rounded up, so that a plan for these minutes has these listeners."""
    return f"{ceil(size.minutes - 1e-6):,}"


def _amount(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 100 else f"{cost:.2f}"


def _out_of_reach(plan: Plan, shortfall: Shortfall) -> list[str]:
    goal, most, wanted = plan.goal, shortfall.at_most, _how_often(plan.goal.power)
    listeners, sentences = counted(most.listeners, "listener"), counted(most.sentences, "sentence")
    if plan.for_experiment:
        opening = f"This experiment has too few sentences. With its {sentences}, not even {listeners}"
    elif goal.sentences:
        opening = f"With {sentences}, not even {listeners}"
    elif goal.listeners:
        opening = f"With {listeners} of {counted(most.trials, 'trial')} each, not even {sentences}"
    else:
        opening = f"Not even {listeners} and {sentences}"
    lines = [f"{opening} find {_aim(plan)} {wanted}."]
    if shortfall.detectable:
        lines[0] += (
            f" {_both(shortfall.usual)} find it {_how_often(shortfall.usual.power)}; the smallest difference "
            f"that they find {wanted} is {shortfall.detectable:.2f}."
        )
    if remedy := shortfall.remedy:
        return [*lines, f"It can be done with {_both(remedy)}. {_sitting(remedy)}", _expense(plan, remedy)]
    return [*lines, "Look for a larger difference, or compare fewer systems."]


def _aim(plan: Plan) -> str:
    return f"a difference of {plan.difference:g} {plan.unit} among {plan.systems} systems"


def _both(size: Size) -> str:
    return f"{counted(size.listeners, 'listener')} and {counted(size.sentences, 'sentence')}"


def _sitting(size: Size) -> str:
    length = f"Each listener answers {counted(size.trials, 'trial')}."
    if size.trials <= _LONG_TEST:
        return length
    return f"{length} That is a long sitting; a shorter one takes more listeners."


def _now(plan: Plan) -> list[str]:
    if (now := plan.now) is None:
        return []
    found = (
        f"The ratings so far ({now.listeners} listeners and {now.sentences} sentences a system) find this "
        f"difference {_how_often(now.power)}."
    )
    by_listeners, by_sentences = now.with_twice_the_listeners, now.with_twice_the_sentences
    if not (now.detectable and by_listeners and by_sentences):
        return [found]
    more, fewer = ("listeners", "sentences") if by_listeners < by_sentences else ("sentences", "listeners")
    advice = f"More {more} would help more than more {fewer}"
    if abs(by_listeners - by_sentences) < 0.03 * now.detectable:
        advice = "More listeners and more sentences would help about equally"
    return [
        f"{found} The smallest that they find {_how_often(plan.goal.power)} is {now.detectable:.2f}.",
        f"{advice}: twice the listeners bring that to {by_listeners:.2f}, twice the sentences to "
        f"{by_sentences:.2f}.",
    ]


def _basis(plan: Plan) -> list[str]:
    spread, source = plan.spread, "measured" if plan.from_pilot else "typical"
    lines = [
        f"This rests on {source} standard deviations: {spread.listener:.2f} for listeners' tastes, "
        f"{spread.sentence:.2f} for how a sentence suits a system and {spread.noise:.2f} for noise.",
        _time_basis(plan.timing),
        "Listeners count if they finish and pass the screening; any others that you pay come on top.",
    ]
    if find_method(plan.method).made_systems:
        lines.append("The hidden reference and the anchors count as systems.")
    if plan.for_experiment and not plan.from_pilot and plan.pairs > 1:
        lines.append("The plan gets smaller if the first ratings show that some systems plainly differ.")
    return lines


def _time_basis(timing: Timing) -> str:
    source = "as measured" if timing.source == "measured" else "by the length of the clips"
    if timing.clip_seconds:
        source = f"if a clip lasts {timing.clip_seconds:g} s"
    return (
        f"A trial takes {timing.trial_seconds:.0f} s, {source}. Practice and checks count as trials, and "
        f"the rest of a listener's visit as {timing.other_seconds / 60:.0f} minutes."
    )


def _how_often(power: float) -> str:
    return f"{'over 99 %' if power > 0.995 else percent(power)} of the time"


def plan_table(plan: Plan) -> TextTable:
    rows = [
        {
            "Sentences": f"{size.sentences:,}",
            "Listeners": f"{size.listeners:,}",
            "Trials each": str(size.trials),
            "Ratings": f"{size.ratings:,}",
            "Minutes": None if plan.limit else _minutes(size),
            "Cost": _amount(size.cost) if size.cost and not plan.limit else None,
            "Difference found": _gap(size.detectable) if size.detectable and plan.limit else None,
        }
        for size in plan.alternatives
    ]
    title = "Other sizes for these minutes" if plan.limit else "Other sizes that do it"
    if plan.for_experiment:
        title = "With more sentences"
    return text_table(title, "alternatives", rows)
