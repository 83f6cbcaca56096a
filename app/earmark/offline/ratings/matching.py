"""Finds the rated stimulus, or the system, that a row of scores is about."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

from earmark.formats.corpus.ids import Pattern, path_parts, without_suffix
from earmark.formats.tables.table import Row
from earmark.offline.ratings.intake import TableIntake
from earmark.report.ingest.scores import Stimulus, Subject

_JOINTS = ("_", "-", "__", ".")


class Matcher:
    def __init__(
        self, rated: Collection[Stimulus], pattern: Pattern | None, rows: Sequence[Row] = ()
    ) -> None:
        """`rows`: those of the ratings, which may name the stimuli's files."""
        self._rated, self._pattern, self._rows = rated, pattern, rows
        self.systems = {system for system, _ in rated}

    @classmethod
    def of(cls, intake: TableIntake, pattern: Pattern | None) -> "Matcher":
        return cls(intake.stimuli, pattern, intake.table.rows)

    def subject(self, row: Row, default_system: str | None) -> Subject | None:
        """`default_system`: the one that the row's whole file is about."""
        name = row.text("utterance") or row.text("file")
        if not name:
            return default_system or row.name("system"), None
        system = row.text("system") or default_system
        if system and (system, name) in self._rated:
            return system, name
        parts, other = path_parts(name), path_parts(row.text("file") or name)
        for known in ("/".join(other), "/".join(other[-2:]), other[-1]):
            if (found := self._by_id.get(known)) and system in {None, found[0]}:
                return found
        if row.text("system") == "" and self._pattern and (fields := self._pattern.match(name)):
            system, parts = fields.get("system", system), [fields.get("utterance", parts[-1])]
        system = system or next((part for part in reversed(other[:-1]) if part in self.systems), None)
        if system:
            return self._by_id.get(f"{system}/{parts[-1]}") or (system, parts[-1])
        return (name, None) if name in self.systems else None

    def system_in(self, path: str) -> str | None:
        """The rated system that a file of scores is named after, or lies in the folder of."""
        for part in reversed(path_parts(path)[-2:]):
            named = [s for s in self.systems if re.search(rf"(?<![^\W_]){re.escape(s)}(?![^\W_])", part)]
            if named and all(other in (longest := max(named, key=len)) for other in named):
                return longest
        return None

    @cached_property
    def _by_id(self) -> dict[str, Stimulus | None]:
        """Stimuli by the names that they may have in a file. None where two have the same name."""
        files = {r.text("file"): r for r in self._rows if r.text("file") and r.text("system")}
        spellings = [
            (form, (row.text("system"), row.text("utterance")))
            for name, row in files.items()
            for form in ("/".join(path_parts(name)), "/".join(path_parts(name)[-2:]))
        ]
        shared = len({utterance for _, utterance in self._rated}) < len(self._rated)
        for stimulus in self._rated:
            system, stem = stimulus[0], without_suffix(stimulus[1])
            forms = [joint.join(pair) for joint in _JOINTS for pair in ((system, stem), (stem, system))]
            # An utterance alone names a stimulus only where systems share no utterance.
            forms += [f"{system}/{stem}"] if shared else [f"{system}/{stem}", stem]
            spellings += [(form, stimulus) for form in forms]
        index: dict[str, Stimulus | None] = {}
        for form, stimulus in spellings:
            index[form] = stimulus if index.get(form, stimulus) == stimulus else None
        return index
