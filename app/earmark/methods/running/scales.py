"""What a listener is asked, and which answers that allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from earmark.errors import BadInput
from earmark.methods.running.design import Question, SurveyQuestion
from earmark.methods.running.trials import Answer, Choice

MAX_TYPED = 10_000
_MOST_BUTTONS, _MOST_POINTS = 11, 201

Input = Literal["buttons", "slider", "text", "number"]


@dataclass(frozen=True)
class Asked:
    text: str
    choices: Sequence[Choice]  # none: the listener types
    name: str = ""
    numeric: bool = False  # what is typed
    optional: bool = False  # "" skips it

    @cached_property
    def values(self) -> list[Answer]:
        return [choice.value for choice in self.choices]

    @cached_property
    def input(self) -> Input:
        if not self.choices:
            return "number" if self.numeric else "text"
        return "slider" if len(self.choices) > _MOST_BUTTONS and self.ends else "buttons"

    @cached_property
    def ends(self) -> tuple[float, float] | None:
        numbers = [value for value in self.values if not isinstance(value, str)]
        return (min(numbers), max(numbers)) if numbers else None

    def accept(self, answer: object) -> Answer:
        """The answer as it is stored."""
        if answer == "" and self.optional:
            return ""
        if self.choices:
            if isinstance(answer, bool) or answer not in self.values:
                raise BadInput(f"the rating {answer!r:.40} is off the scale: it must be {self._allowed()}")
            return next(value for value in self.values if value == answer)  # JSON's 4.0 is 4
        if self.numeric:
            if isinstance(answer, bool) or not isinstance(answer, int | float) or not abs(answer) < 1e15:
                raise BadInput(f"the answer {answer!r:.40} is not a number")
            return answer
        if not (typed := typed_text(answer, "answer")).strip() and not self.optional:
            raise BadInput("this question needs an answer")
        return typed

    def _allowed(self) -> str:
        if self.input == "slider":
            return f"one of {self.values[0]}, {self.values[1]} ... {self.values[-1]}"
        return f"one of {', '.join(map(repr, self.values))}"


def typed_text(answer: object, what: str) -> str:
    """Only what no database can hold is replaced: refusing it would lose the answer."""
    if not isinstance(answer, str) or len(answer) > MAX_TYPED:
        raise BadInput(f"the {what} must be text of at most {MAX_TYPED:,} characters")
    return answer.replace("\0", "?").encode(errors="replace").decode()


def numbered(labels: Sequence[str], start: int = 1) -> list[Choice]:
    return [Choice(value, label) for value, label in enumerate(labels, start)]


def own_scale(question: Question, usual: tuple[float, float]) -> list[Choice]:
    labels, step = question.labels or [], question.step or 1
    low = usual[0] if question.low is None else question.low
    high = question.high if question.high is not None else low + len(labels) - 1 if labels else usual[1]
    steps = round((high - low) / step)
    if not 1 <= steps < _MOST_POINTS or abs(low + steps * step - high) > 1e-6:
        raise BadInput(
            f"questions: {question.name}: steps of {step:g} must lead from {low:g} up to {high:g}, "
            f"in 2 to {_MOST_POINTS} points"
        )
    if labels and steps % (len(labels) - 1):
        raise BadInput(
            f"questions: {question.name}: {len(labels)} labels do not spread evenly over {steps + 1} points"
        )
    placed = {at * steps // (len(labels) - 1): label for at, label in enumerate(labels)}
    points = (round(float(low + at * step), 6) for at in range(steps + 1))
    return [Choice(int(p) if p.is_integer() else p, placed.get(at, "")) for at, p in enumerate(points)]


def survey_question(question: SurveyQuestion) -> Asked:
    choices = [Choice(option, option) for option in dict.fromkeys(question.options or ())]
    return Asked(question.text, choices, question.name, question.numeric, question.optional)
