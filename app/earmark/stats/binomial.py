"""Exact figures for a share of independent cases."""

from scipy import special


def binomial_p(successes: int, n: int) -> float:
    """Two-sided, against one half."""
    return min(1.0, 2 * float(special.bdtr(min(successes, n - successes), n, 0.5)))


def exact_interval(successes: float, n: float, alpha: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    low = special.betaincinv(successes, n - successes + 1, alpha / 2) if successes > 0 else 0
    high = special.betaincinv(successes + 1, n - successes, 1 - alpha / 2) if successes < n else 1
    return float(low), float(high)
