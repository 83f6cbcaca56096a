"""Crowd platforms: who a link says that its listener is, and how they get back to the platform."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, unquote_plus

from earmark.errors import BadInput
from earmark.methods.running.design import Design

NO_PARTICIPANT = "this link lacks your participant id; open it from the site that sent you"
RETURN_SUBMISSION = "Please return your submission on Prolific. That does not count against you."
_PROLIFIC_SUBMISSIONS = "https://app.prolific.com/submissions"
_PROLIFIC_COMPLETE = _PROLIFIC_SUBMISSIONS + "/complete?cc={code}"
_PROLIFIC_ID = re.compile(r"[0-9a-f]{24}", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[!-~]+")
_PASTED_CODE = re.compile(r"(?<=[?&]cc=)[^&#{}]+(?=[&#]|$)")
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
    note: str | None = None  # what to do there, in English


def arrival(design: Design, query: Mapping[str, str]) -> Arrival:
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
    if screened_out:
        return early_ending(design, arrived, design.screen_out_code, screened_out=True)
    shared = design.completion_code
    if address := _pasted_address(shared) or design.completion_url:
        return _sent_to(address, None if address == shared else shared or receipt, arrived)
    if shared and _from_prolific(arrived):
        return _sent_to(_PROLIFIC_COMPLETE, shared, arrived)
    return Ending(False, shared or (receipt if arrived.participant else None), None)


def early_ending(design: Design, arrived: Arrival, code: str | None, *, screened_out: bool = False) -> Ending:
    """For someone who leaves without doing the test. It never holds what would count them as complete."""
    if code is None and _from_prolific(arrived):
        return Ending(screened_out, None, _PROLIFIC_SUBMISSIONS, RETURN_SUBMISSION)
    if address := _pasted_address(code):
        return _sent_to(address, None, arrived, screened_out=screened_out)
    if code and (address := _address_for_any_code(design, arrived)):
        return _sent_to(address, code, arrived, screened_out=screened_out)
    return Ending(screened_out, code, None)


def _from_prolific(arrived: Arrival) -> bool:
    """Its link may put the id under any name, so the id's form counts too."""
    names = {name.upper() for name in arrived.parameters}
    named = "PROLIFIC_PID" in names or {"STUDY_ID", "SESSION_ID"} <= names
    return named or bool(_PROLIFIC_ID.fullmatch(arrived.participant or ""))


def _pasted_address(code: str | None) -> str | None:
    """Platforms give out a code and an address that holds it. Either will do as the setting."""
    return code if code and _ADDRESS.fullmatch(code) else None


def _address_for_any_code(design: Design, arrived: Arrival) -> str | None:
    complete = _pasted_address(design.completion_code) or design.completion_url or ""
    for address in (complete, _PASTED_CODE.sub("{code}", complete)):
        if "{code}" in address:
            return address
    return _PROLIFIC_COMPLETE if _from_prolific(arrived) else None


def _sent_to(address: str, code: str | None, arrived: Arrival, *, screened_out: bool = False) -> Ending:
    """The code that is shown is the one that the address sends."""
    if "{code}" not in address and (pasted := _PASTED_CODE.search(address)):
        code = unquote_plus(pasted[0])
    for name, value in (("{code}", code), ("{participant}", arrived.participant)):
        address = address.replace(name, quote(value or "", safe=""))
    return Ending(screened_out, code, address)
