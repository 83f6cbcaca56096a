"""Levels and examples on real speech."""

import numpy as np
import pytest
from scipy import stats

import earmark
from earmark.dsp.pitch.melody import melody_distance
from earmark.services.core.queries import load_stimuli
from earmark.services.experiments import uploads
from tests.support.api import Experiment
from tests.support.hearing import loudness, marks, peak, served


def uploaded(install, folder):
    own = install("own")
    experiment = Experiment.draft(own.client)
    uploads.add_folder(own.context, experiment.id, folder)
    with own.context.db.read() as connection:
        return experiment, {clip.key: clip for clip in load_stimuli(connection, experiment.id)}


@pytest.mark.parametrize("corpus", ["tts", "codec"])
def test_real_clips_play_at_the_stated_level_unless_they_are_marked(install, data, corpus):
    experiment, clips = uploaded(install, data / corpus / "audio")
    level = float(experiment.call("GET", "/stimuli").json()["level"].split()[4])
    faults = {path: kinds for path, kinds in marks(experiment).items() if kinds.keys() - {"rate", "clipped"}}
    played = {path: served(experiment, path) for path in map("/".join, clips)}
    errors = np.array([loudness(clip) - level for path, clip in played.items() if path not in faults])
    print(f"{corpus}: {level} LUFS; {np.sum(np.abs(errors) < 0.2)} of {len(clips)} within 0.2 dB; {faults}")
    assert len(faults) <= 0.02 * len(clips) and np.abs(errors).max() < 1
    assert max(map(peak, played.values())) <= 10 ** (-1 / 20) + 1e-3


def test_the_sketch_of_a_melody_ranks_pairs_as_f0_rmse_does(install, data):
    folder = data / "tts/audio"
    _, clips = uploaded(install, folder)
    rows = earmark.score(
        folder / "reference",
        *(path for path in sorted(folder.iterdir()) if path.name != "reference"),
        metrics="f0_rmse",
    )
    errors = np.array([row["f0_rmse"] for row in rows])
    distances = np.array(
        [
            melody_distance(
                *(clips[system, row["utterance"]].melody for system in ("reference", row["system"]))
            )
            for row in rows
        ]
    )
    rank, agreement = (
        np.sum(errors >= errors[distances.argmax()]),
        stats.spearmanr(errors, distances).statistic,
    )
    print(f"Spearman {agreement:.2f} over {len(rows)} pairs; the chosen pair is number {rank} by f0_rmse")
    assert agreement > 0.6 and rank <= 0.1 * len(rows)
