"""Which plots a report has."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from earmark.methods.analysing.findings import Findings
from earmark.methods.grouping import group_by
from earmark.report.analysis.correlations import Correlation, ranking
from earmark.report.analysis.points import LEVELS
from earmark.report.plots import charts
from earmark.report.plots.canvas import short
from earmark.report.question import QuestionReport
from earmark.report.text.ranking import shown_ranking, tiers_of
from earmark.report.wording import number
from earmark.stats.heldout import Curve

MOST_ROWS, _MOST_PAIRS, _MOST_CHOICE_PLOTS, _MOST_SCATTERS = 200, 28, 6, 18
_MOST_TRAJECTORIES = 24
_CURVE_SHOWN_FROM = 0.3  # held-out r: below it a curve would only trace noise


@dataclass(frozen=True)
class Plot:
    section: str  # the table that it goes with
    name: str  # of its file
    caption: str
    svg: str


def report_plots(report: QuestionReport) -> list[Plot]:
    findings = report.findings
    on_systems = (_ranking(findings), _means(report), _distributions(findings))
    on_pairs = (_leads(report), _matrix(findings), _pairs(findings))
    on_metrics = (_correlations(report), _scatters(report), _choices(report), _trajectories(report))
    return [plot for part in (*on_systems, *on_pairs, *on_metrics) for plot in part]


def _trajectories(report: QuestionReport) -> Iterator[Plot]:
    found = [(key, one) for key, channels in report.articulation.trajectories.items() for one in channels]
    for at, ((system, utterance), one) in enumerate(found[:_MOST_TRAJECTORIES], 1):
        caption = f"Movement of {one.channel} in {system}/{utterance}"
        yield Plot("trajectories", f"trajectory_{at}", caption, charts.trajectory_plot(one))


def _best_systems(findings: Findings) -> tuple[list[str], str]:
    """As many as a plot can name, and what its caption must add."""
    names = [system.system for system in findings.ranked()]
    return names[:MOST_ROWS], f" (the best {MOST_ROWS})" if len(names) > MOST_ROWS else ""


def _directed(caption: str, findings: Findings) -> str:
    return f"{caption} ({findings.terms.direction})" if findings.terms.direction else caption


def _ranking(findings: Findings) -> Iterator[Plot]:
    if tiers_of(ranks := shown_ranking(findings)):
        caption = f"The ranks that each system may have{_best_systems(findings)[1]}"
        yield Plot("ranking", "ranking", caption, charts.ranking_plot(ranks[:MOST_ROWS]))


def _means(report: QuestionReport) -> Iterator[Plot]:
    findings = report.findings
    means = [(system.system, *findings.leading(system)) for system in findings.ranked()[:MOST_ROWS]]
    if rows := [(name, mean, low, high) for name, mean, low, high in means if mean is not None]:
        top = max(report.scale[1], *(mean if high is None else high for _, mean, _, high in rows))
        middle = 0 if findings.preferences and report.method.graded else None
        scale, direction = (report.scale[0], top), findings.terms.direction
        svg = charts.intervals_plot(
            rows, label=findings.measure, scale=scale, chance=middle, direction=direction
        )
        caption = _directed(f"{findings.measure} of each system{_best_systems(findings)[1]}", findings)
        yield Plot("systems", "means", caption, svg)
    if rows := [(w.system, w.worth, w.ci_low, w.ci_high) for w in findings.bradley_terry if w.worth]:
        svg = charts.intervals_plot(rows[:MOST_ROWS], label="Worth", scale=None)
        yield Plot("bradley_terry", "bradley_terry", "Worth of each system, on a logarithmic axis", svg)


def _distributions(findings: Findings) -> Iterator[Plot]:
    names, cut = _best_systems(findings)
    if findings.distributions:
        by_rating = group_by(findings.distributions, lambda one: one.rating)
        shares = {(one.rating, one.system): one.share for one in findings.distributions}
        order = list(by_rating)[:: 1 if findings.high_is_close else -1]
        names = [name for name in names if (order[0], name) in shares]  # an anchor has no distribution
        parts = {rating: [shares[rating, name] for name in names] for rating in order}
        answers = findings.terms.answers
        svg = charts.stacked_plot(names, parts, label=f"Share of {answers} (%)")
        caption = _directed(f"Distribution of the {answers}{cut}", findings)
        yield Plot("systems", "distributions", caption, svg)


def _leads(report: QuestionReport) -> Iterator[Plot]:
    """Where pairs are rated on a scale, their means are the result."""
    findings = report.findings
    if report.method.graded and 1 < len(findings.preferences) <= _MOST_PAIRS:
        rows = [
            (f"{short(p.a, 13)} − {short(p.b, 12)}", p.difference, p.ci_low, p.ci_high)
            for p in findings.preferences
        ]
        svg = charts.intervals_plot(rows, label="A − B", scale=report.scale, chance=0)
        yield Plot("preferences", "pairs", "Each pair's own mean; above 0, the first is better", svg)


def _matrix(findings: Findings) -> Iterator[Plot]:
    (names, cut), won = _best_systems(findings), findings.wins()
    place = {name: at for at, name in enumerate(names)}
    cells = {
        (place[row], place[column]): (sign * c.difference, ((row, column) in won) - ((column, row) in won))
        for c in findings.comparisons
        if c.significant is not None and c.a in place and c.b in place
        for row, column, sign in ((c.a, c.b, 1), (c.b, c.a, -1))
    }
    if len(names) > 2 and cells:
        caption = _directed(f"Row minus column{cut}", findings)
        caption += "; darker is a larger difference, and a blank has no verdict"
        svg = charts.matrix_plot(names, cells, judges=findings.terms.judges)
        yield Plot("comparisons", "differences", caption, svg)
    elif cells:
        (c,) = findings.comparisons
        reach = max(abs(end or 0) for end in (c.ci_low, c.ci_high)) * 1.15
        row = ("A − B", c.difference, c.ci_low, c.ci_high)
        svg = charts.intervals_plot([row], label="Difference", scale=(-reach, reach), chance=0)
        yield Plot("comparisons", "differences", _directed(f"{c.a} minus {c.b}", findings), svg)


def _pairs(findings: Findings) -> Iterator[Plot]:
    if len(findings.preferences) > _MOST_PAIRS:
        names, cut = _best_systems(findings)
        tallies = {name: [0, 0, 0] for name in names}
        for p in findings.preferences:
            for name, counts in ((p.a, (p.n_b, p.n_equal, p.n_a)), (p.b, (p.n_a, p.n_equal, p.n_b))):
                if name in tallies:
                    tallies[name] = [*map(sum, zip(tallies[name], counts, strict=True))]
        outcomes = enumerate(("lost", "equal", "won"))
        parts = {part: [tally[at] / sum(tally) for tally in tallies.values()] for at, part in outcomes}
        svg = charts.stacked_plot(names, parts, label="Share of answers (%)")
        yield Plot("preferences", "preferences", f"Each system against the rivals that it met{cut}", svg)
    elif findings.preferences:
        rows_of_shares = [(p.a, p.b, p.share_a, p.share_equal, p.share_b) for p in findings.preferences]
        first, second, *shares = zip(*rows_of_shares, strict=True)
        sides = dict(zip(("left system", "equal", "right system"), shares, strict=True))
        svg = charts.stacked_plot(first, sides, label="Share of answers (%)", opposite=second)
        yield Plot("preferences", "preferences", "Shares of the answers for each pair", svg)
    decided = ((d, d.share_correct) for d in findings.discriminations[:MOST_ROWS])
    if rows := [(f"{d.a} / {d.b}", share, d.ci_low, d.ci_high) for d, share in decided if share is not None]:
        svg = charts.intervals_plot(rows, label=findings.measure, scale=(0, 1), chance=0.5)
        caption = "Share correct for each pair; guessing gives 0.5"
        yield Plot("discriminations", "discrimination", caption, svg)


def _correlations(report: QuestionReport) -> Iterator[Plot]:
    for level in LEVELS:
        if len(found := ranking(report.correlations, level)) > 2:
            rows = [(c.metric, c.pearson or 0, c.ci_low, c.ci_high) for c in found[:MOST_ROWS]]
            svg = charts.intervals_plot(rows, label="Pearson r", scale=(-1, 1), chance=0)
            yield Plot("correlations", f"correlations_per_{level}", f"Each metric's r per {level}", svg)


def _scatters(report: QuestionReport) -> Iterator[Plot]:
    """One a metric, the best first: of the stimuli if they give a correlation, else of the systems."""
    first: dict[str, Correlation] = {}
    for c in (c for level in LEVELS for c in ranking(report.correlations, level)):
        first.setdefault(c.metric, c)
    curves = {
        fit.metric: Curve(fit.start or 0, fit.rise or 0, fit.midpoint or 0, fit.width)
        for fit in report.fits
        if fit.width
        and not fit.weight_fitted
        and (fit.r_curved or 0) > max(fit.r_linear or 0, _CURVE_SHOWN_FROM)
    }
    for at, c in enumerate(list(first.values())[:_MOST_SCATTERS], 1):
        points = report.points[c.level].scored(c.metric)
        label = report.points[c.level].scores.title(c.metric) + (
            ", difference" if points[0].judged.systems[1:] else ""
        )
        measure, curve = report.findings.measure, curves.get(c.metric)
        svg = charts.scatter_plot(points, x_label=label, y_label=measure, curve=curve)
        what = c.metric if c.level == "stimulus" else f"{c.metric} per system"
        thinned = f" ({charts.MOST_POINTS:,} drawn)" if c.n > charts.MOST_POINTS else ""
        name = f"scatter_{at}_{re.sub('[^A-Za-z0-9]+', '_', c.metric)[:40]}"
        yield Plot("scatters", name, f"{what}: r = {number(c.pearson)}, n = {c.n}{thinned}", svg)


def _choices(report: QuestionReport) -> Iterator[Plot]:
    """The listeners' shares above each metric's."""
    pairs = group_by((one for one in report.agreement if one.a), lambda one: (one.a, one.b))
    for at, ((a, b), metrics) in enumerate(pairs.items() if len(pairs) <= _MOST_CHOICE_PLOTS else (), 1):
        widest = max(metrics, key=lambda one: one.n)
        rows = [(widest.listeners_share_b, widest.listeners_share_equal, widest.listeners_share_a)]
        rows += [(one.metric_share_b, one.metric_share_equal, one.metric_share_a) for one in metrics]
        parts = {
            name: [row[side] or 0 for row in rows]
            for side, name in enumerate((f"B: {b}", "equal", f"A: {a}"))
        }
        names = ["Listeners", *(one.metric for one in metrics)]
        svg = charts.stacked_plot(names, parts, label="Share of choices (%)")
        yield Plot("agreement", f"choices_{at}", f"Choices between {a} and {b}", svg)
