"""What a method provides for its answers to be read, screened and analysed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from earmark.errors import BadInput
from earmark.formats.tables.table import Row, Table
from earmark.methods.analysing.findings import Findings, Procedure, Rating, Screened, Terms
from earmark.methods.running.trials import Answer, Trial
from earmark.stats.components import Spread
from earmark.stats.twoway import ALPHA, TwoWay


class Analysis(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    scale: ClassVar[tuple[float, float]]
    terms: ClassVar[Terms] = Terms()
    graded: ClassVar[bool] = True  # the answers are numbers, not a, b and equal
    rates_reference: ClassVar[bool] = False
    made_systems: ClassVar[tuple[str, ...]] = ()  # anchors that the server makes; they have no scores
    telling_columns: ClassVar[tuple[str, ...]] = ()  # `analyze` takes a table with these for this method
    compares_means: ClassVar[bool]  # True: two systems' means are compared. False: one pair's votes are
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
        """Changes the table before its rows are read."""
        return table

    @abstractmethod
    def choose_scale(self, table: Table, asked: tuple[float, float] | None) -> tuple[float, float]:
        """`asked`: by the user or the table. Also checks that the table has the method's columns."""

    def check(self, table: Table, procedure: Procedure) -> None:  # noqa: B027
        """Refuses a table that cannot be read by this procedure."""

    @abstractmethod
    def read(self, row: Row, procedure: Procedure) -> Rating:
        """A row of a user's table as a rating."""

    @abstractmethod
    def to_rating(self, trial: Trial, answer: Answer, design: Any) -> Rating:
        """A stored answer as a rating, without listener and group. `read` gives the same for its export."""

    def screening_rule(self, procedure: Procedure) -> str | None:
        """Completes "Listeners were kept who ..."."""
        return None

    def screen(self, listeners: Mapping[str, Sequence[Rating]], procedure: Procedure) -> dict[str, Screened]:
        """Override this if a verdict depends on the other listeners, and else `screen_listener`."""
        return {name: self.screen_listener(ratings, procedure) for name, ratings in listeners.items()}

    def screen_listener(self, ratings: Sequence[Rating], procedure: Procedure) -> Screened:
        return Screened()

    @abstractmethod
    def contrasts(self, ratings: Sequence[Rating], procedure: Procedure) -> list[Rating]:
        """The values that the verdicts rest on."""

    @abstractmethod
    def analyse(self, ratings: Sequence[Rating], procedure: Procedure) -> Findings: ...

    def analyse_means(self, means: Sequence[Rating], procedure: Procedure) -> Findings:
        """For a table that names no listeners."""
        raise BadInput(f"{self.name} needs a column that names the listener; give --listener")


def two_way(ratings: Sequence[Rating], alpha: float = ALPHA) -> TwoWay:
    """With `systems` as the condition."""
    return TwoWay(
        [r.value for r in ratings],
        [r.systems for r in ratings],
        [r.listener for r in ratings],
        [r.utterance for r in ratings],
        alpha,
    )
