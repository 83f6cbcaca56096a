"""The systems in order of merit."""

from earmark.methods.analysing.findings import Findings, SystemSummary


def leading(findings: Findings, system: SystemSummary) -> tuple[float | None, float | None, float | None]:
    """The mean that the report leads with, and its interval."""
    if findings.rescaled_leads:
        return system.rescaled_mean, system.rescaled_ci_low, system.rescaled_ci_high
    return system.mean, system.ci_low, system.ci_high


def ranked(findings: Findings) -> list[SystemSummary]:
    """The best first."""
    sign = -1 if findings.high_is_close else 1
    return sorted(
        findings.systems, key=lambda s: sign * (m if (m := leading(findings, s)[0]) is not None else s.mean)
    )


def wins(findings: Findings) -> set[tuple[str, str]]:
    """The better and the worse of each pair that differs."""
    return {
        (c.a, c.b) if (c.difference > 0) == findings.high_is_close else (c.b, c.a)
        for c in findings.comparisons
        if c.significant
    }
