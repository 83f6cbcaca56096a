"""The answer in plain sentences: which systems differ, and which cannot be told apart."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from earmark.methods.analysing.findings import Comparison, Discrimination, Findings
from earmark.report.question import QuestionReport
from earmark.report.text.course import course_summary
from earmark.report.text.metric_summary import metric_sentences
from earmark.report.text.ranking import fallback_sentence, model_sentence, top_tier_sentence
from earmark.report.wording import counted, listing, number, p_is, percent, percent_interval, with_interval
from earmark.stats import twoway

_MOST_LISTED, _LEADERS = 6, 3
_MOST_PAIRED = 4  # systems whose every pair is put in words


def summarise(report: QuestionReport) -> list[str]:
    findings = report.findings
    if report.listeners and not any(listener.included for listener in report.listeners):
        return [
            "Screening excluded every listener, so nothing can be known of the systems.",
            "To see their answers all the same, analyse the ratings with no screening.",
        ]
    if findings.discriminations:
        lines = _discrimination(findings)
    elif findings.systems:
        lines = [*_standings(findings), *_rates(findings)]
    else:
        return ["No system has a rating yet, so nothing can be known of them."]
    lines += [*course_summary(report), *_limits(report), *metric_sentences(report)]
    return [*lines, screening_sentence(report)] if report.screening.n_excluded else lines


def _leader(findings: Findings) -> str:
    order = [system for system in findings.ranked() if findings.leading(system)[0] is not None]
    if not order:
        return "No system has a listener who gave two different answers, so none has a rescaled score."
    mean, low, high = findings.leading(order[0])
    spread = with_interval(low, high)
    measure = findings.measure.lower().removesuffix(f" ({findings.terms.unit.strip()})")
    figure = f"{measure}: {number(mean)}{findings.terms.unit}"
    if len(order) == 1:
        return f"There is one system, {order[0].system}, so nothing can be compared. Its {figure}{spread}."
    best = "highest" if findings.high_is_close else "lowest"
    level = [system.system for system in order if findings.leading(system)[0] == mean]
    if len(level) > 1:
        return f"{listing(level)} share the {best} {figure}."
    return f"Of the {len(order)} systems, {order[0].system} has the {best} {figure}{spread}."


def _standings(findings: Findings) -> list[str]:
    """Who leads, which systems differ, and where the verdicts come from."""
    won = findings.wins()
    order = [system.system for system in findings.ranked()]
    if not (tested := [c for c in findings.comparisons if c.significant is not None]):
        return [_leader(findings)]
    count = f"Pairs of systems that differ: {len(won):,} of {len(tested):,}." if tested[1:] else ""
    fallback = fallback_sentence(findings)
    lines: list[str | None]
    if 2 < len(order) <= _MOST_LISTED and won == set(combinations(order, 2)):
        top = "best" if findings.terms.judges else "highest"
        lines = [f"Every pair differs. From the {top} down: {listing(order)}."]
    elif len(order) <= _MOST_PAIRED:
        alike = (
            f"{c.a} and {c.b} cannot be told apart: the gap is {_size(c, findings)}."
            for c in tested
            if not c.significant
        )
        lines = [" ".join(filter(None, [count, *_who_beats_whom(order, tested, findings)])), " ".join(alike)]
    else:
        rest = " The others cannot be told apart, which does not show that they are equal."
        lines = [
            None if fallback else top_tier_sentence(findings),
            count + rest * (len(won) < len(tested)),
        ]
    return [*filter(None, [fallback, _leader(findings), *lines, model_sentence(findings)])]


def _who_beats_whom(order: Sequence[str], tested: Sequence[Comparison], findings: Findings) -> list[str]:
    won, lines = findings.wins(), []
    for system in order:
        if beaten := [other for other in order if (system, other) in won]:
            others = "every other system" if len(beaten) == len(order) - 1 > 1 else listing(beaten)
            size = f", by {_size(tested[0], findings)}" if len(tested) == 1 else ""
            lines.append(f"{system} {findings.terms.beats} {others}{size}.")
    return lines


def _rates(findings: Findings) -> list[str]:
    rates = {rate.system: rate for rate in findings.rates}
    if not rates:
        return []
    order = [rates[system.system] for system in findings.ranked()]
    listed, which = (order, "") if len(order) <= _MOST_LISTED else (order[:_LEADERS], " (the leaders)")
    figures = ", ".join(f"{rate.system} {number(rate.percent, 1)} %" for rate in listed)
    return [f"{order[0].measure}{which}: {figures}."]


def _size(test: Comparison, findings: Findings) -> str:
    assert test.ci_low is not None and test.ci_high is not None
    low, high = (test.ci_low, test.ci_high) if test.difference >= 0 else (-test.ci_high, -test.ci_low)
    corrected = ", which may be chance among so many pairs" if low > 0 and not test.significant else ""
    gap = number(abs(test.difference)) + findings.terms.gap_unit
    return gap + with_interval(low, high) + corrected


def _discrimination(findings: Findings) -> list[str]:
    tests = [test for test in findings.discriminations if test.significant is not None]
    if len(tests) > _MOST_LISTED:
        heard = [f"{test.a} from {test.b}" for test in tests if test.significant]
        which = f": {listing(heard)}" if heard else ""
        return [f"Listeners can tell apart {len(heard)} of the {len(tests)} pairs of systems{which}."]
    return [
        f"Listeners {'can' if test.significant else 'cannot be shown to'} tell {test.a} from {test.b}: "
        f"{percent(test.share_correct)} correct "
        f"(95 % interval {percent_interval(test.ci_low, test.ci_high)})."
        for test in tests
    ]


def _limits(report: QuestionReport) -> list[str]:
    """What these ratings cannot show."""
    findings = report.findings
    if report.n_ratings is None:
        return ["A table of means holds no single ratings, so whether the systems differ cannot be known."]
    tests: list[Comparison | Discrimination] = [*findings.comparisons, *findings.discriminations]
    untested = Counter(test.reason for test in tests if test.significant is None)
    lines = [f"No verdict is possible on {counted(n, 'pair')} ({why})." for why, n in untested.items()]
    if not tests and findings.systems[0].ci_low is None:
        lines.append(f"No interval is possible ({findings.systems[0].reason}).")
    if apart := sum(twoway.NO_SHARED_LISTENER in (test.reason or "") for test in tests):
        lines.append(
            f"No listener rated both systems in {counted(apart, 'pair')}. Unless listeners were shared "
            "out at random, it cannot be known whether those systems differ, or only their listeners."
        )
    if (report.n_sentences or 1) == 1 and any(one.ci_low is not None for one in tests or findings.systems):
        cause = "There is one sentence" if report.n_sentences else "The table names no sentences"
        lines.append(f"{cause}, so it cannot be known whether this holds for other sentences.")
    return lines


def screening_sentence(report: QuestionReport) -> str:
    screening, total = report.screening, len(report.listeners)
    if not screening.applied:
        return "Screening was turned off."
    if not screening.n_excluded:
        return "No listener who rated was excluded." if screening.n_stopped else "No listener was excluded."
    changed = listing([" against ".join(pair) for pair in screening.changed_verdicts])
    effect = f"changes the verdict on {changed}" if changed else "changes no verdict"
    return f"Screening excluded {screening.n_excluded} of {total} listeners. Putting them back {effect}."


def friedman_sentence(report: QuestionReport) -> str:
    result = report.findings.friedman
    if result.chi2 is None:
        return f"No {result.test} test: {result.reason}."
    w = f"Kendall's W = {number(result.kendall_w)}" if result.kendall_w is not None else result.reason
    looks = " This p does not allow for the looks." if report.has_looks else ""
    return f"{result.test} test: χ² = {result.chi2:.2f}, df = {result.df}, {p_is(result.p)}; {w}.{looks}"


def side_sentence(report: QuestionReport) -> str | None:
    if (bias := report.findings.side_bias) is None:
        return None
    if bias.n_first is None:
        return f"Side bias is unknown: {bias.reason}."
    test = bias.reason if bias.p is None else p_is(bias.p)
    if bias.advantage is not None:
        worth = f"{bias.advantage:+z.2f} points to a clip{with_interval(bias.ci_low, bias.ci_high)}"
        return f"Side bias: being played as B is worth {worth}; {test}."
    chosen = f"the clip labelled A was chosen {bias.n_first} times and B {bias.n_second} times"
    return f"Side bias: {chosen}; {test}."
