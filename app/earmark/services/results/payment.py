"""Whom to pay, by Prolific's rules for a rejection. They are far narrower than quality control."""

from enum import StrEnum

from earmark.methods.running.design import Design

# Prolific accepts one failure in a study under five minutes, but Earmark does not know the listed length.
_FAILURES_TO_REJECT = 2


class Advice(StrEnum):
    APPROVE = "approve"
    MAY_REJECT = "may reject"
    SCREEN_OUT = "screen out"  # paid for their time or asked to return the study, never rejected
    UNFINISHED = "unfinished"

    @property
    def approves(self) -> bool | None:
        """None where the platform wants neither an approval nor a rejection."""
        return {Advice.APPROVE: True, Advice.MAY_REJECT: False}.get(self)


def advise(design: Design, *, answered_all: bool, screened: bool, failed_traps: int) -> Advice:
    """Only a trap says what to answer. Gold trials, tones and habits are no attention checks."""
    if not answered_all:
        return Advice.SCREEN_OUT if screened else Advice.UNFINISHED
    if failed_traps >= _FAILURES_TO_REJECT and failed_traps > design.failures_allowed:
        return Advice.MAY_REJECT
    return Advice.APPROVE
