"""Which systems a column prints in bold, and which rest on other utterances."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from earmark.methods.grouping import group_by
from earmark.report.results.records import Column, ResultComparison

NO_DIRECTION = "neither direction is known to be better"
NOT_RANKED = "the reference and anchors are not ranked"
ALONE = "there is no other system to compare it with"
APART = "the systems fall into groups that cannot be compared with each other"
TOP_IS_BEATEN = "the first in the ranking loses to another system, so none is the best"
NOT_AGAINST_TOP = "it was not compared with the top system"

Verdict = tuple[bool | None, str | None]  # whether it is among the best, or why that is not known


def with_verdicts(column: Column, ranked: Sequence[str]) -> Column:
    found, odd = verdicts(column, ranked), _on_other_utterances(column, ranked)
    results = {}
    for system, result in column.results.items():
        best, why = found.get(system, (None, NOT_RANKED))
        reason = "; ".join(dict.fromkeys(filter(None, [result.reason, why]))) or None
        results[system] = replace(result, best=best, other_utterances=system in odd, reason=reason)
    return replace(column, results=results)


def verdicts(column: Column, among: Sequence[str]) -> dict[str, Verdict]:
    """The top system is found from `standings`, since the means may rest on different utterances."""
    systems = [system for system in among if system in column.results]
    if column.measure.higher_is_better is None:
        return dict.fromkeys(systems, (None, NO_DIRECTION))
    if len(systems) < 2:
        return dict.fromkeys(systems, (None, ALONE))
    pairs = _pairs(column, systems)
    levels, beaten = standings(column, systems), {_loser(c, column) for c in pairs.values() if c.significant}
    first = next((one.system for one in column.ranking if one.system in systems), None)
    if not levels or (column.fallback and first not in levels):
        any_tested = any(c.significant is not None for c in pairs.values())
        return {s: (None, APART if any_tested else _why_untested(s, column, pairs)) for s in systems}
    if column.ranking:
        top = max(levels, key=lambda system: (levels[system], system not in beaten))
        if top in beaten:
            return dict.fromkeys(systems, (None, TOP_IS_BEATEN))
    else:
        top = max(levels, key=lambda system: (system not in beaten, levels[system]))

    def verdict(system: str) -> Verdict:
        against_top = pairs.get(frozenset((system, top)))
        if against_top and against_top.significant is not None:
            return not against_top.significant, None
        if system in levels and np.isclose(levels[system], levels[top], rtol=0, atol=1e-12):
            return True, None
        if system in beaten:
            return False, None
        return None, against_top.reason if against_top else NOT_AGAINST_TOP

    return {system: verdict(system) for system in systems}


def standings(column: Column, systems: Sequence[str]) -> dict[str, float]:
    """Levels with the best system highest: by the listeners' ranking, or fitted to the tested differences.

    They cover the largest group that comparisons connect, and nothing if no one group is the largest.
    """
    place, sign = {system: at for at, system in enumerate(systems)}, _sign(column)
    links, leads = np.zeros((len(systems), len(systems))), np.zeros(len(systems))
    for c in _pairs(column, systems).values():
        if c.significant is not None and c.difference is not None:
            a, b = place[c.a], place[c.b]
            links[a, b] = links[b, a] = c.n
            leads[[a, b]] += sign * c.n * c.difference * np.array([1, -1])
    groups = connected_components(links, directed=False)[1]
    sizes = np.bincount(groups, minlength=2)
    if sorted(sizes)[-1] == sorted(sizes)[-2]:
        return {}
    if ranks := {one.system: one.rank for one in column.ranking}:
        levels = -np.array([ranks[system] for system in systems])
    else:
        levels = np.linalg.lstsq(np.diag(links.sum(axis=1)) - links, leads)[0]
    return {system: float(levels[at]) for system, at in place.items() if groups[at] == sizes.argmax()}


def _pairs(column: Column, systems: Collection[str]) -> dict[frozenset[str], ResultComparison]:
    among = set(systems)
    return {frozenset((c.a, c.b)): c for c in column.comparisons if c.a in among and c.b in among}


def _sign(column: Column) -> int:
    return 1 if column.measure.higher_is_better else -1


def _loser(comparison: ResultComparison, column: Column) -> str:
    return comparison.b if _sign(column) * (comparison.difference or 0) > 0 else comparison.a


def _why_untested(system: str, column: Column, pairs: Mapping[frozenset[str], ResultComparison]) -> str:
    reasons = (comparison.reason for pair, comparison in pairs.items() if system in pair)
    return next(filter(None, [*reasons, column.results[system].reason]), "it was compared with no other")


def _on_other_utterances(column: Column, ranked: Collection[str]) -> set[str]:
    """The usual set is the one that most ranked systems have, or else the largest."""
    by_system = group_by(column.clips, lambda stimulus: stimulus[0])
    sets = {system: frozenset(utterance for _, utterance in clips) for system, clips in by_system.items()}
    counts = Counter(sets[system] for system in ranked if system in sets)
    usual = max(counts, key=lambda utterances: (counts[utterances], len(utterances)), default=None)
    return {system for system in sets if usual and sets[system] != usual}
