"""The options that say how to read ratings, the same on the command line, in Python and in the browser."""

import re
import shlex
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from earmark.errors import BadInput
from earmark.formats.corpus.ids import Pattern
from earmark.formats.ratings.columns import Layout
from earmark.formats.ratings.vocabulary import ROLES
from earmark.formats.tables.frames import DataFrame

_ANCHOR = "MUSHRA: the 7 kHz anchor, by default anchor70. Pairs: the system that is in every pair."
Several = Annotated[list[str], BeforeValidator(lambda texts: [*filter(None, as_list(texts))])]


class Options(BaseModel):
    """Named as on the command line."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    names: list[str] = Field(
        default=[],
        description="The measure of each file of ratings. Files of one name are batches of one test.",
    )
    by: str | None = Field(default=None, description="A column of the utterances that splits the results.")
    measures: str | None = Field(default=None, description="The results' columns, separated by commas.")
    method: str | None = Field(
        default=None, description="Or NAME=METHOD,OTHER=METHOD. Default: by the columns."
    )
    scale: str | None = Field(
        default=None,
        description="Such as 0-100, or QUESTION=1-7,OTHER=1-4. Default: the table's or the method's.",
    )
    reference: str | None = Field(default=None, description="Default: the system called reference.")
    anchor: str | None = Field(default=None, description=_ANCHOR)
    positive: Literal["a", "b", ""] | None = Field(
        default=None, description="CMOS: the side that a positive rating favours."
    )
    no_screening: bool = False
    drop_narrow_range: bool = False
    listener: str | None = None
    system: str | None = None
    utterance: str | None = None
    rating: str | None = None
    system_a: str | None = None
    system_b: str | None = None
    file: str | None = None
    group: str | None = None
    transcript: str | None = None
    expected_text: str | None = None
    questions: str | None = Field(
        default=None,
        description="The column that names each row's question, or a column for each: sig,bak,ovrl.",
    )
    pattern: str | None = Field(default=None, description="Such as {system}_{utterance}.wav")
    where: Several = Field(default=[], description="COLUMN=VALUE: only those rows are read.")
    ignore: Several = Field(default=[], description="Columns to pass over, separated by commas.")
    sheet: str | None = None
    question: str | None = None
    labels: str | None = None

    def layout(self) -> Layout:
        if malformed := [one for one in self.where if "=" not in one]:
            raise BadInput(f"--where takes COLUMN=VALUE, not {malformed[0]!r}")
        return Layout(
            {role: column for role in (*ROLES, "group") if (column := getattr(self, role))},
            Pattern(self.pattern) if self.pattern else None,
            {column.strip(): cell.strip() for column, _, cell in (one.partition("=") for one in self.where)},
            self.ignore,
            self.sheet or None,
            self.questions or None,
            scale_known=bool(self.scale or self.method),
        )

    def adding(self, more: Mapping[str, str]) -> "Options":
        lists = {name: [*getattr(self, name), more[name]] for name in ("where", "ignore") if name in more}
        return self.model_copy(update={**more, **lists})


def as_list(argument: Any) -> list[Any]:
    """An argument that may be None, one value or several. A DataFrame is one value."""
    if isinstance(argument, str | DataFrame | Mapping) or not isinstance(argument, Iterable):
        return [] if argument is None else [argument]
    return list(argument)


def parse_scale(scale: str) -> tuple[float, float]:
    ends = re.fullmatch(r"\s*(-?\d{1,9}(?:\.\d+)?)\s*(?:-|–|to|\.\.)\s*([+-]?\d{1,9}(?:\.\d+)?)\s*", scale)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise BadInput(f"the scale {scale!r} is not LOW-HIGH, such as 1-5 or 0-100")
    return float(ends[1]), float(ends[2])


def as_arguments(options: Mapping[str, str]) -> str:
    """As they are typed in a shell."""
    return " ".join(
        f"--{name.replace('_', '-')}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"
        for name, value in options.items()
    )
