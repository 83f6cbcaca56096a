"""Crowd platforms: who a link says that its listener is, and how they get their completion code back."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote

from earmark.errors import BadInput, Conflict
from earmark.methods.design import Design

NO_PARTICIPANT = "this link lacks your participant id; open it from the site that sent you"
ACCEPT_FIRST = "accept the task on the site that sent you, then open its link again"
_PROLIFIC_ID, _PROLIFIC_RETURN = "PROLIFIC_PID", "https://app.prolific.com/submissions/complete?cc={code}"
_MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
_LONGEST = 200


@dataclass(frozen=True)
class Arrival:
    participant: str | None
    parameters: dict[str, str]  # to store, the participant's among them


@dataclass(frozen=True)
class Ending:
    screened_out: bool  # before the test itself
    code: str | None
    url: str | None


def arrival(design: Design, query: Mapping[str, str]) -> Arrival:
    if _MTURK_PREVIEW in query.values():
        raise Conflict(ACCEPT_FIRST)
    given = {name.lower(): value.strip() for name, value in query.items()}
    wanted = design.participant_parameters + design.kept_parameters
    # A placeholder that was left unfilled would make everyone the same participant.
    kept = {n: value for n in wanted if (value := given.get(n.lower())) and not {*value} & {*"{}[]<>%"}}
    for name, value in kept.items():
        if len(value) > _LONGEST or not value.isprintable():
            raise BadInput(f"the link's {name} may have up to {_LONGEST} printable characters")
    participant = next((kept[name] for name in design.participant_parameters if name in kept), None)
    if participant is None and design.require_participant:
        raise BadInput(NO_PARTICIPANT)
    return Arrival(participant, kept)


def ending(design: Design, arrived: Arrival, receipt: str, *, screened_out: bool) -> Ending:
    shared_code = design.screen_out_code if screened_out else design.completion_code
    code = shared_code or (
        receipt if not screened_out and (arrived.participant or design.completion_url) else None
    )
    url = design.completion_url or (
        _PROLIFIC_RETURN if shared_code and _PROLIFIC_ID in arrived.parameters else None
    )
    # An address with no place for a code would count a screened-out listener as complete.
    if url is None or code is None or (screened_out and "{code}" not in url):
        return Ending(screened_out, code, None)
    filled = url.replace("{code}", quote(code, safe=""))
    return Ending(
        screened_out, code, filled.replace("{participant}", quote(arrived.participant or "", safe=""))
    )
