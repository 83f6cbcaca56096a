"""Simulated listening tests with a known truth."""

from dataclasses import dataclass

import numpy as np

# Standard deviations of the opinion behind a rating from 1 to 5.
SPREADS = {"listener": 0.45, "sentence": 0.2, "taste": 0.25, "stimulus": 0.3, "noise": 0.65}


@dataclass(frozen=True)
class Layout:
    """Who hears what."""

    kind: str
    listeners: int
    sentences: int
    systems: int

    def draw(self, rng):
        """The listener, sentence and system of each rating."""
        shape = (self.listeners, self.sentences, self.systems)
        listener, sentence, system = np.indices(shape)
        match self.kind:
            case "crossed":
                heard = np.ones(shape, bool)
            case "latin":
                heard = (listener + sentence) % self.systems == system
            case "separate panels":
                heard = listener % self.systems == system
            case "separate sentences":
                heard = sentence % self.systems == system
            case "crowd" | "uneven crowd":  # in the uneven one, a few listeners give most of the ratings
                loads = rng.lognormal(*((2.8, 0.7) if self.kind == "crowd" else (2, 1.5)), self.listeners)
                turn = rng.random((self.listeners, self.sentences * self.systems)).argsort(axis=1)
                heard = (turn < np.maximum(loads.astype(int), 3)[:, None]).reshape(shape)
        return np.nonzero(heard)


def opinions(layout, rng, spreads=SPREADS):
    """Listener, sentence, system and an opinion around 0."""
    listener, sentence, system = cells = layout.draw(rng)
    listeners, sentences, systems = layout.listeners, layout.sentences, layout.systems
    return *cells, (
        rng.normal(0, spreads["listener"], listeners)[listener]
        + rng.normal(0, spreads["sentence"], sentences)[sentence]
        + rng.normal(0, spreads["taste"], (listeners, systems))[listener, system]
        + rng.normal(0, spreads["stimulus"], (sentences, systems))[sentence, system]
        + rng.normal(0, spreads["noise"], len(listener))
    )


def ratings(layout, rng, spreads=SPREADS, *, lead=0.0):
    """From 1 to 5 around a true mean of 3. System 0 is `lead` better than the rest."""
    listener, sentence, system, opinion = opinions(layout, rng, spreads)
    rating = (3 + opinion + lead * np.where(system == 0, 0.5, -0.5)).round().clip(1, 5)
    return rating, system.tolist(), listener.tolist(), sentence.tolist()


def votes(layout, rng, spreads=SPREADS, *, lead=0.0, undecided=0.3):
    """+1, 0 and -1 for each pair, which takes a system's place in the layout. Pair 0 leans by `lead`."""
    # With one sentence the verdict is about that sentence, so it must favour neither side.
    level = {"listener": 0, "sentence": 0} | ({"stimulus": 0} if layout.sentences == 1 else {})
    listener, sentence, pair, opinion = opinions(layout, rng, spreads | level)
    opinion += lead * (pair == 0)
    vote = np.sign(opinion) * (np.abs(opinion) > undecided)
    return vote, pair.tolist(), listener.tolist(), sentence.tolist()


def as_csv(rating, system, listener, sentence):
    rows = (
        f"L{who},S{what},U{said},{value:g}\n"
        for value, what, who, said in zip(rating, system, listener, sentence, strict=True)
    )
    return "listener,system,utterance,rating\n" + "".join(rows)
