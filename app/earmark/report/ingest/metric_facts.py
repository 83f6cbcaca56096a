"""What is known of a metric from its name."""

import re

from earmark.formats.tables.table import column_name
from earmark.metrics import all_metrics

OUTSIDE_PREFIX = "outside_"  # in the service, of an uploaded column whose name is taken
# Other tools' metrics, by words in their name: whether higher is closer to the reference.
_OUTSIDE = {
    True: r"pesq|polqa|e?stoi|visqol|\w*mos(v?\d+)?|dns_(overall|p808)|nisqa|sheet_ssqa|scoreq_nr"
    r"|([sc]i_?)?s[dn]r|s[ai]r|(fw)?segsnr|\w*(?<!dis)similarity|f0_?corr|speech_(bert|bleu)",
    False: r"ee|mcd|lsd|[wc]er|\w*rmse|fad|warpq|scoreq_ref",
}
# Names for which those words would give the wrong direction.
_EXCEPTIONS = {
    r"(\w+_)?[wc]er_equal": True,  # VERSA: the words or letters that were recognised rightly
    r"(\w+_)?speech_token_distance": True,  # VERSA: a Jaro-Winkler similarity
    r"(\w+_)?asr_match_error_rate": False,
    r"normalized_warpq(_score)?": True,  # WARP-Q: 1 is best
}
# With one of these, a column holds something about a metric, and not the metric.
_DERIVED = (
    r"sd|std|stdev|var|variance|sem|ci(?!_sdr)\d*|r2|n|count|length|words|hits|correct|acc|accuracy"
    r"|loss|err|error|distance|diff|delta|drop|gain|rank|neg|inv|minus"
)


def higher_is_closer(metric: str) -> bool | None:
    """None if neither direction is, or if that is not known."""
    if builtin := all_metrics().get(metric):
        return builtin.higher_is_closer
    name = column_name(metric)
    for pattern, higher in _EXCEPTIONS.items():
        if re.fullmatch(pattern, name):
            return higher
    found = [higher for higher, words in _OUTSIDE.items() if _has(name, words)]
    return found[0] if len(found) == 1 and not _has(name, _DERIVED) else None


def _has(name: str, words: str) -> bool:
    return bool(re.search(rf"(^|[\W_])({words})($|[\W_])", name))


def compares_with_reference(metric: str) -> bool:
    """Of Earmark's metrics; False for any other."""
    return metric in all_metrics() and "reference" in all_metrics()[metric].inputs


def only_describes(metric: str) -> bool:
    """True for `duration` and the like: they compare with nothing, and neither direction is better."""
    return (
        metric in all_metrics() and not compares_with_reference(metric) and higher_is_closer(metric) is None
    )


def is_known(metric: str) -> bool:
    """By its whole name: `mos_quality` may as well be a second question to the listeners."""
    name = column_name(metric)
    return name in all_metrics() or (
        name != "mos" and any(re.fullmatch(words, name) for words in [*_OUTSIDE.values(), *_EXCEPTIONS])
    )
