"""What is known of a metric from its name."""

import re

from earmark.formats.tables import column_name
from earmark.metrics import all_metrics

# Other tools' metrics, by a word in their name.
_OUTSIDE = {
    True: r"pesq|polqa|e?stoi|visqol|\w*mos|nisqa|(si_?)?s[dn]r|\w*similarity|f0_?corr|speech_(bert|bleu)",
    False: r"ee|mcd|lsd|[wc]er|\w*rmse|fad|warpq",
}


def higher_is_closer(metric: str) -> bool | None:
    """None if neither direction is, or if that is not known."""
    if own := all_metrics().get(metric):
        return own.higher_is_closer
    name = column_name(metric)
    found = [high for high, words in _OUTSIDE.items() if re.search(rf"(^|[\W_])({words})($|[\W_])", name)]
    return found[0] if len(found) == 1 else None


def title(metric: str) -> str:
    return own.title if (own := all_metrics().get(metric)) else metric


def is_known(metric: str) -> bool:
    """By its whole name: `mos_quality` may as well be a second question to the listeners."""
    name = column_name(metric)
    return name in all_metrics() or (
        name != "mos" and any(re.fullmatch(words, name) for words in _OUTSIDE.values())
    )
