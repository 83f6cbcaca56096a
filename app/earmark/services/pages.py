"""A listener's pages as data. No system or file name appears in them."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.methods.trials import Answer


@dataclass(frozen=True)
class Button:
    label: str
    url: str


@dataclass(frozen=True)
class TrialView:
    id: int
    audio: list[Button]
    choices: list[Answer]
    rating: Answer | None
    practice: bool


@dataclass(frozen=True)
class Step:
    """A trial, the volume check or an example, with where it stands in the test."""

    kind: str
    page: int | None
    view: TrialView


@dataclass(frozen=True)
class Introduction:
    volume: list[Button]
    examples: list[TrialView]


@dataclass(frozen=True)
class Page:
    done: bool
    trials: list[TrialView]
    before: int  # trials on earlier pages, and
    total: int  # on all pages: of the practice during practice, else of the test
    next_audio: list[str]  # to load ahead
    introduction: Introduction | None  # until the first answer


def page_at(steps: Sequence[Step], number: int | None) -> Page:
    """Page `number`, or the end for None."""
    paged = [(step.page, step) for step in steps if step.page is not None]
    here = [step for page, step in paged if page == number]
    kind = here[0].kind if here else "scored"
    same_kind = [page for page, step in paged if step.kind == kind]
    introduction = Introduction(
        volume=[button for step in steps if step.kind == "volume" for button in step.view.audio],
        examples=[step.view for step in steps if step.kind == "example"],
    )
    return Page(
        done=not here,
        trials=[step.view for step in here],
        before=sum(number is None or page < number for page in same_kind),
        total=len(same_kind),
        next_audio=[b.url for page, step in paged if page - 1 == number for b in step.view.audio],
        introduction=introduction if number == 1 and all(step.view.rating is None for step in here) else None,
    )
