"""What a method provides for its answers to be read, screened and analysed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from earmark.errors import BadInput
from earmark.formats.tables.table import Row, Table
from earmark.methods.analysing.findings import Findings, Rating, Screened, Study, Terms
from earmark.stats.components import Spread
from earmark.stats.twoway import TwoWay


class Analysis(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    scale: ClassVar[tuple[float, float]]
    terms: ClassVar[Terms] = Terms()
    graded: ClassVar[bool] = True  # the answers are numbers, not a, b and equal
    rates_reference: ClassVar[bool] = False
    made_systems: ClassVar[tuple[str, ...]] = ()  # the server makes them, so they need have no scores
    telling_columns: ClassVar[tuple[str, ...]] = ()  # by which `analyze` knows a table for this method's
    compares_means: ClassVar[bool]  # a verdict is on two systems' means, not on one pair's votes
    # For planning without a pilot, on the method's own scale.
    typical_spread: ClassVar[Spread]
    typical_difference: ClassVar[float]
    most_systems: ClassVar[int | None] = None  # if all must fit on one page

    def stretch(self, scale: tuple[float, float]) -> float:
        """How many times as wide as the method's own scale another is."""
        return (scale[1] - scale[0]) / (self.scale[1] - self.scale[0])

    def typical_difference_on(self, scale: tuple[float, float]) -> float:
        return round(self.typical_difference * self.stretch(scale), 6)

    def control_count(self, stimuli: int, max_trials: int) -> int:
        """How many control trials every listener of such a test gets, among their `max_trials`."""
        return 0

    def recognises(self, table: Table) -> bool:
        return bool(self.telling_columns) and {*self.telling_columns} <= {*table.columns}

    def prepare(self, table: Table) -> Table:
        """Before anything is read from it."""
        return table

    @abstractmethod
    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        """Checks the table's columns too."""

    def check(self, table: Table, study: Study) -> None:  # noqa: B027
        """Refuses a table that cannot be read as this study."""

    @abstractmethod
    def read(self, row: Row, study: Study) -> Rating: ...

    def screening_rule(self, study: Study) -> str | None:
        """Completes "Listeners were kept who ..."."""
        return None

    def screen(self, listeners: Mapping[str, Sequence[Rating]], study: Study) -> dict[str, Screened]:
        return dict.fromkeys(listeners, Screened())

    @abstractmethod
    def contrasts(self, ratings: Sequence[Rating], study: Study) -> list[Rating]:
        """The values that the verdicts rest on."""

    @abstractmethod
    def analyse(self, ratings: Sequence[Rating], study: Study) -> Findings: ...

    def analyse_means(self, means: Sequence[Rating], study: Study) -> Findings:
        """For a table that names no listeners."""
        raise BadInput(f"{self.name} needs a column that names the listener; give --listener")


def two_way(ratings: Sequence[Rating]) -> TwoWay:
    """With `systems` as the condition."""
    return TwoWay(
        [r.value for r in ratings],
        [r.systems for r in ratings],
        [r.listener for r in ratings],
        [r.utterance for r in ratings],
    )
