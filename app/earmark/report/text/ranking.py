"""A ranking in sentences: its tiers, and the model that its verdicts come from."""

from collections.abc import Sequence
from math import comb

from earmark.methods.analysing.findings import Findings
from earmark.methods.analysing.ranks import Rank
from earmark.methods.grouping import group_by
from earmark.report.wording import counted, listing, p_is
from earmark.stats.pairwise.joint import MISFIT

RANK_INTERVAL = "A rank interval holds every rank that the verdicts leave open for a system."
TIER = (
    "The first system of a tier ranks clearly above every system of the later tiers, "
    "though systems within a tier may differ too."
)
NO_SCALE = "These answers make no single scale, so the order may mislead: go by the verdicts on the pairs."
_MOST_TIERS = 3  # that a sentence names


def shown_ranking(findings: Findings) -> Sequence[Rank]:
    """Of two systems, the one verdict says it all."""
    return findings.ranking if len(findings.ranking) > 2 else ()


def tiers_of(ranking: Sequence[Rank]) -> list[list[str]]:
    """Empty if no pair was tested."""
    tiers = group_by((one for one in ranking if one.tier), lambda one: one.tier)
    return [[one.system for one in tier] for tier in tiers.values()]


def rank_interval(rank: Rank, dash: str = " to ") -> str | None:
    if rank.rank_low is None:
        return None
    return dash.join(dict.fromkeys(map(str, (rank.rank_low, rank.rank_high))))


def tiers_sentence(ranking: Sequence[Rank]) -> str | None:
    """The first tiers, if there are several."""
    if len(tiers := tiers_of(ranking)) < 2:
        return None
    members = (listing(tier, 2 if tier[3:] else 3) for tier in tiers[:_MOST_TIERS])
    named = "; ".join(f"({at}) {names}" for at, names in enumerate(members, 1))
    which = f", and the first {_MOST_TIERS} are" if tiers[_MOST_TIERS:] else ""
    return f"There are {len(tiers)} tiers{which}: {named}."


def top_tier_sentence(findings: Findings) -> str:
    """Some pair must have been tested. A system that leads alone is often the reference, so more is said."""
    top, *later = tiers_of(findings.ranking)
    if not later:
        return "The systems make a single tier: the first cannot be told from the last."
    name, beats = f"There are {len(later) + 1} tiers. The top one", findings.terms.beats
    if top[1:]:
        return f"{name} is {listing(top)}. Its first system {beats} all those of the later tiers."
    return f"{name} is {top[0]} alone, which {beats} every other system. The next is {listing(later[0])}."


def model_sentence(findings: Findings) -> str | None:
    """If the verdicts come from the joint model."""
    if not ((model := findings.joint_model) and model.used):
        return None
    source = "The verdicts come from one model of all the answers"
    if unmet := _unmet(findings):
        source += f", which also compares the {counted(unmet, 'pair')} that never met"
    if not model.df:
        return f"{source}. Any answers to these pairs would fit it, so its fit was not tested."
    if model.p is None:
        return f"{source}. There are too few listeners to test its fit."
    return f"{source}. It passes a test of its fit ({p_is(model.p)}; under {MISFIT:g} would fail)."


def fallback_sentence(findings: Findings) -> str | None:
    """If three or more systems have no joint model, or it does not fit."""
    if (model := findings.joint_model) is None or model.used:
        return None
    test = "" if model.p is None else f" (test of fit: {p_is(model.p)})"
    lines = [f"Each verdict rests on that pair's own answers alone, because {model.reason}{test}."]
    if unmet := _unmet(findings):
        lines.append(f"There is no verdict on the {counted(unmet, 'pair')} that never met.")
    if circle := _circle(findings):
        lines.append(
            "The ranking's order hides a circle: {0} beats {1}, {1} beats {2}, and {2} beats {0}.".format(
                *circle
            )
        )
    elif model.p is not None:
        lines.append("The ranking's order may hide a circle, so go by the verdicts on the pairs.")
    elif unmet:
        lines.append("A system's figure and rank show only how it did against the rivals that it met.")
    return " ".join(lines)


def _unmet(findings: Findings) -> int:
    return comb(len(findings.systems), 2) - len(findings.preferences)


def _circle(findings: Findings) -> tuple[str, str, str] | None:
    """The highest three systems whose verdicts go round."""
    order, won = [one.system for one in findings.ranking], findings.wins()
    beaten = {a: [b for b in order if (a, b) in won] for a in order}
    return next(((a, b, c) for a in order for b in beaten[a] for c in beaten[b] if (c, a) in won), None)
