"""An experiment's ratings: typed for its report, and as ratings.csv, from which `analyze` gives the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from earmark.formats.metadata import Metadata, MetadataColumns
from earmark.formats.ratings.vocabulary import ABOUT_TEST, RECORDED, ROLES
from earmark.messages import Translator
from earmark.methods.analysing.findings import Procedure, Rating
from earmark.methods.running import quality
from earmark.methods.running.scales import Asked
from earmark.methods.running.trials import Trial
from earmark.report.ingest.ratings import Intake
from earmark.report.ingest.reading import Sources
from earmark.report.ingest.rounds import by_round
from earmark.services.core.queries import load_systems, load_utterances
from earmark.services.core.records import Experiment, unpack_clips
from earmark.services.listening import screening
from earmark.services.listening.queries.pool import load_items
from earmark.services.results import queries
from earmark.services.results.listener_review import name_of
from earmark.storage.schema import timestamp

_CONTROLS, _LONE_RETURN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]"), re.compile(r"\r(?!\n)")
_RECORDED = ["group", "reference_system", *RECORDED, "finished", "simulated", "screened_out", "round"]


class StoredRatings:
    """The answers are read as they are used, so keep the connection open until then."""

    def __init__(self, connection: sa.Connection, experiment: Experiment) -> None:
        self._connection, self._experiment = connection, experiment
        self._method, self._design = experiment.method, experiment.design
        self._utterances = load_utterances(connection, experiment.home_id)
        self._systems = load_systems(connection, experiment.home_id)
        self._faults = {key: "; ".join(f) for key, f in screening.faults(connection, experiment).items()}
        stopped = self._faults.keys() - queries.listeners_who_rated(connection, experiment.id)
        listeners = queries.all_listeners(connection, experiment.id) if stopped else ()
        self._stopped = Counter(row.round for row in listeners if row.id in stopped)
        answer = [*self._method.rating_columns, "rating", *self._method.extra_columns]
        self._group = cache(self._group_of)
        self._columns = ["listener", *answer, *_RECORDED]

    def _answers(self) -> Iterator[tuple[sa.Row[Any], Trial]]:
        items = load_items(self._connection, self._experiment.id)
        texts = {name: utterance.text or "" for name, utterance in self._utterances.items()}
        for row in queries.ratings(self._connection, self._experiment.id):
            item = items[row.item_id]
            yield row, Trial(item, row.side, unpack_clips(row.clips), texts.get(item.utterance, ""))

    def _group_of(self, names: tuple[str, ...]) -> str:
        """The one that all these systems but the reference are in, or ""."""
        systems = (self._systems.get(name) for name in names if name != self._experiment.reference)
        groups = {system and system.group for system in systems}
        return (groups.pop() or "") if len(groups) == 1 else ""

    def _n_stopped(self, in_round: int) -> int:
        """Before their first rating, in the rounds that are analysed together with this one."""
        return self._stopped[in_round] if self._method.compares_means else self._stopped.total()

    def _wording(self, asked: Asked) -> tuple[str, str]:
        """The question and the labels of its scale, as listeners read them."""
        say = Translator(self._design.language, self._design.messages)
        labelled = ((choice.value, say(choice.label)) for choice in asked.choices if choice.label)
        labels = (label if isinstance(value, str) else f"{value} = {label}" for value, label in labelled)
        return say(asked.text), ", ".join(labels)

    def intakes(self) -> list[Intake]:
        """One for each question that has an answer, and on a scale for each round, the latest first.

        Before the first answer, one without ratings.
        """
        ratings: dict[int, list[Rating]] = defaultdict(list)
        listeners: dict[str, sa.Row[Any]] = {}
        for row, trial in self._answers():
            listeners[name := name_of(row)] = row
            rating = self._method.to_rating(trial, row.rating, self._design)
            group = self._group(trial.item.systems)
            ratings[row.part].append(replace(rating, listener=name, group=group, round=row.round))
        steps = {name: system.step for name, system in self._systems.items() if system.step is not None}
        faults = {name: self._faults.get(row.listener_id) for name, row in listeners.items()}
        metadata = Metadata(self._utterances, steps)

        def take_in(asked: Asked, answers: Sequence[Rating]) -> Intake:
            return Intake.of(
                self._method,
                self._procedure(asked),
                answers,
                metadata=metadata,
                unfinished={name for name, row in listeners.items() if row.remaining},
                simulated={name for name, row in listeners.items() if row.simulated},
                quality_rule=quality.rule(self._design),
                faults={name: fault for name, fault in faults.items() if fault},
                n_stopped=self._n_stopped(answers[0].round),
            )

        questions, round_of = self._method.asked(self._design), attrgetter("round")
        intakes = [
            intake
            for part in sorted(ratings)
            for intake in by_round(self._method, ratings[part], round_of, partial(take_in, questions[part]))
        ]
        unrated = Intake(self._method, Procedure(self._method.scale_of(questions[0])), [], metadata=metadata)
        return intakes or [unrated]

    def _procedure(self, asked: Asked) -> Procedure:
        text, labels = (" ".join(words.split()) or None for words in self._wording(asked))
        return Procedure(
            self._method.scale_of(asked),
            self._experiment.reference,
            exported=True,
            question=asked.name or None,
            question_text=text,
            labels=labels,
            step=_step(asked) if asked.ends else None,
            **self._design.analysis_options(),
        )

    def sources(self) -> Sources:
        """What `analyze` says of the export's columns."""
        used = {*ROLES, *ABOUT_TEST, "round"}
        return Sources(["rating from `rating`"], [column for column in self._columns if column not in used])

    def table(self) -> tuple[list[str], Iterator[dict[str, object]]]:
        """The columns and rows of ratings.csv."""
        questions = [self._about(asked, n) for n, asked in enumerate(self._method.asked(self._design), 1)]
        columns = [*self._columns, *questions[0], "test_stopped"]
        taken = [*columns, *ABOUT_TEST]
        metadata = MetadataColumns(self._utterances.values(), self._systems.values(), taken=taken)
        rows = (
            self._method.record(trial, row.rating, self._design)
            | self._recorded(row, trial)
            | questions[row.part]
            | metadata.cells(trial.item.utterance, *trial.item.systems[:: trial.side])
            for row, trial in self._answers()
        )
        return [*columns, *metadata.columns], map(_readable, rows)

    def _about(self, asked: Asked, number: int) -> dict[str, object]:
        text, labels = self._wording(asked)
        scale = asked.ends and f"from {asked.ends[0]} to {asked.ends[1]}"
        return {
            "question_name": asked.name,
            "question_number": number,
            "test_method": self._method.name,
            "test_question": text,
            "test_labels": labels,
            "test_scale": f"{scale} in steps of {_step(asked):g}" if scale and _step(asked) != 1 else scale,
            "test_screening": quality.rule(self._design),
            **{f"test_{option}": value for option, value in self._design.analysis_options().items()},
        }

    def _recorded(self, row: sa.Row[Any], trial: Trial) -> dict[str, object]:
        return {
            "listener": name_of(row),
            "group": self._group(trial.item.systems),
            "reference_system": self._experiment.reference,
            "position": row.position,
            "seconds": row.seconds,
            "plays": " ".join(map(str, row.plays or ())),
            "comment": row.comment,
            "answered_at": timestamp(row.answered_at),
            "finished": not row.remaining,
            "simulated": row.simulated,
            "screened_out": self._faults.get(row.listener_id),
            "round": row.round,
            "test_stopped": self._n_stopped(row.round),
        }


def _step(asked: Asked) -> float:
    return float(asked.values[1]) - float(asked.values[0])


def _readable(cells: dict[str, object]) -> dict[str, object]:
    """Control characters make a file look binary, and Python's csv leaves a lone \\r unquoted."""
    return cells | {
        column: _CONTROLS.sub("\ufffd", _LONE_RETURN.sub("\n", cell))
        for column, cell in cells.items()
        if isinstance(cell, str) and not cell.isprintable()
    }
