"""A model that is slow to load and takes clips in batches, such as a speech recogniser."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from earmark.metrics.options import Options
from earmark.metrics.recording import Recording

Loaded = TypeVar("Loaded")
Output = TypeVar("Output")


@dataclass(frozen=True, eq=False)
class Model(Generic[Loaded, Output]):
    """It is loaded once a process, and runs once on each recording, however many metrics use it.

    A metric names it as its `model`, and reads `model.output(pair.test)`, or that of the prompt or reference.
    """

    load: Callable[[Options], Loaded]
    run: Callable[[Loaded, Sequence[Recording]], Sequence[Output]]  # one output for each recording
    batch_size: int = 8
    settings: tuple[str, ...] = ()  # the Options that `load` reads; name them in the metric's settings too
    name: Callable[[Options], str] | None = None  # of a pretrained model, which an installation must allow
    # Fetches its files, or raises BadInput. Returns settings for the signature, such as its revision.
    prepare: Callable[[Options], Mapping[str, str]] = lambda options: {}
    needs_language: bool = False  # so an unknown one is detected from the texts
    _facts: dict[tuple[object, ...], Mapping[str, str]] = field(default_factory=dict, init=False, repr=False)
    _loaded: dict[tuple[object, ...], Loaded] = field(default_factory=dict, init=False, repr=False)

    def facts(self, options: Options) -> Mapping[str, str]:
        if (key := self._key(options)) not in self._facts:
            self._facts[key] = self.prepare(options)
        return self._facts[key]

    def loaded(self, options: Options) -> Loaded:
        if (key := self._key(options)) not in self._loaded:
            self.facts(options)
            self._loaded[key] = self.load(options)
        return self._loaded[key]

    def _key(self, options: Options) -> tuple[object, ...]:
        return tuple(getattr(options, name) for name in self.settings)

    def output(self, recording: Recording) -> Output:
        """Raises what the model raised on this recording."""
        if self not in recording.outputs:
            self.run_batch([recording])
        if isinstance(output := recording.outputs[self], Exception):
            raise output
        return output  # type: ignore[no-any-return]

    def run_batch(self, batch: Sequence[Recording]) -> None:
        """A batch that fails is halved, so that a lack of memory is overcome and a bad clip fails alone."""
        loaded = self.loaded(batch[0].options)
        try:
            outputs = list(zip(batch, self.run(loaded, batch), strict=True))
        except Exception as error:
            # The traceback would keep the batch's arrays in memory.
            outputs = [(batch[0], error.with_traceback(None))] if len(batch) == 1 else []  # type: ignore[list-item]
        for recording, output in outputs:
            recording.outputs[self] = output
        if not outputs:
            self.run_batch(batch[: len(batch) // 2])
            self.run_batch(batch[len(batch) // 2 :])
