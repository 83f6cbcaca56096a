"""What an experiment knows about its utterances: taking it from a table, and giving it back as one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from earmark.errors import BadInput, explain_validation
from earmark.formats.corpus.records import Utterance
from earmark.formats.corpus.utterances import read_utterances
from earmark.formats.names import in_order
from earmark.formats.tables.sheets import File
from earmark.formats.tables.table import write_csv
from earmark.methods.running.design import Line, Record, Sentence
from earmark.services.core.context import Context
from earmark.services.core.records import Setup, known
from earmark.services.experiments import lifecycle
from earmark.services.experiments.editing import edit
from earmark.services.experiments.settings import MAX_UTTERANCES

FIELDS = ("text", "speaker", "prompt", "language")
MAX_COLUMNS = 100  # of the user's


class _Limits(Record):
    text: Sentence | None
    speaker: Line | None
    prompt: Sentence | None
    language: Line | None
    columns: dict[Line, Sentence] = Field(max_length=MAX_COLUMNS)


_STORABLE: TypeAdapter[object] = TypeAdapter(Annotated[dict[Line, _Limits], Field(max_length=MAX_UTTERANCES)])


@dataclass(frozen=True)
class TextsSet:
    texts: int
    lacking: list[str]  # utterances without one


@dataclass(frozen=True)
class Summary:
    counts: dict[str, int]  # of texts, speakers, prompts and languages, if there are any
    columns: list[str]  # the user's
    speakers: Mapping[str, str]  # by utterance
    without_audio: int  # utterances that only a table has named

    @property
    def splits(self) -> list[str]:
        """The columns by which results can be split."""
        return [*(name for name in ("speaker", "language") if self.counts.get(name, 0) > 1), *self.columns]


def summary(setup: Setup) -> Summary:
    counts = {
        "text": len(setup.grid.texts),
        "speaker": len(set(setup.grid.speakers.values())),
        "prompt": len({clip.audio for clip in setup.prompts.values()}),
        "language": len(set(known(setup.utterances, "language").values())),
    }
    return Summary(
        {unit: count for unit, count in counts.items() if count},
        [*dict.fromkeys(column for row in setup.utterances.values() for column in row.columns)],
        setup.grid.speakers,
        len({*setup.utterances, *setup.prompts} - setup.spoken),
    )


def check_storable(utterances: Mapping[str, Utterance], source: str) -> None:
    """Raises BadInput, naming `source`, for a cell that is too long or that a database cannot hold."""
    rows = {name: {key: getattr(u, key) for key in _Limits.model_fields} for name, u in utterances.items()}
    try:
        _STORABLE.validate_python(rows)
    except ValidationError as error:
        raise BadInput(f"{source}: {explain_validation(error.errors()[:10])}") from error


def merged(stored: Mapping[str, Utterance], new: Mapping[str, Utterance]) -> dict[str, Utterance]:
    """A new cell replaces the stored one, and an empty cell changes nothing. Prompts are stored apart."""
    result = dict(stored)
    for name, utterance in new.items():
        old = stored.get(name) or Utterance(name)
        record = Utterance(
            name,
            text=utterance.text or old.text,
            speaker=utterance.speaker or old.speaker,
            language=utterance.language or old.language,
            columns={**old.columns, **utterance.columns},
        )
        if record != old:
            result[name] = record
    return result


def cells(setup: Setup) -> dict[str, dict[str, str]]:
    """The known cells of each utterance. A prompt is given by the path that it came with."""
    rows = {}
    for name in in_order([*setup.utterances, *setup.prompts]):
        utterance, prompt = setup.utterances.get(name) or Utterance(name), setup.prompts.get(name)
        utterance = replace(utterance, prompt=prompt.filename if prompt else None)
        rows[name] = {key: cell for key in FIELDS if (cell := getattr(utterance, key))}
        rows[name].update(utterance.columns)
    return rows


def from_cells(name: str, row: Mapping[str, str | None]) -> Utterance:
    """The reverse of `cells`."""
    columns = {column: cell for column, cell in row.items() if cell and column not in FIELDS}
    return Utterance(name, **{key: row.get(key) for key in FIELDS}, columns=columns)


def utterances_csv(context: Context, experiment_id: str) -> str:
    """Has a row for each utterance that has audio too, so that it can be filled in and uploaded."""
    setup = lifecycle.get_setup(context, experiment_id)
    rows = cells(setup)
    columns = dict.fromkeys(["utterance", *FIELDS, *(column for row in rows.values() for column in row)])
    names = in_order([*rows, *setup.spoken])
    return write_csv([*columns], [rows.get(name, {}) | {"utterance": name} for name in names])


def clear(context: Context, experiment_id: str) -> None:
    """Removes all texts, speakers, prompts, languages and further columns."""

    def cleared(setup: Setup) -> Setup:
        return replace(setup, clips={clip.key: clip for clip in setup.stimuli}, utterances={})

    edit(context, experiment_id, cleared)


def read_texts(file: File, utterances: Collection[str]) -> dict[str, str]:
    """The texts of these utterances, from a file that may hold many more. Without utterances, all."""
    found = read_utterances(file).matching(utterances)
    if not (texts := {name: utterance.text for name, utterance in found.items() if utterance.text}):
        raise BadInput(f"{file.name}: no texts found; each line needs an utterance's name, then its text")
    check_storable({name: Utterance(name, text) for name, text in texts.items()}, file.name)
    return texts


def set_texts(context: Context, experiment_id: str, file: File) -> TextsSet:
    """Replaces all texts."""
    spoken = lifecycle.get_setup(context, experiment_id).spoken
    texts = read_texts(file, spoken)
    lifecycle.update(context, experiment_id, {"texts": texts})
    return TextsSet(len(texts), in_order(spoken - texts.keys()))
