"""Where articulation is lost: the per-articulator table and the mutual information of each system."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from earmark.formats.names import in_order, natural_key
from earmark.methods.grouping import group_by
from earmark.metrics.reference.ee_evidence import Trajectory, articulation_of
from earmark.report.ingest.scores import ScoreSet
from earmark.voice.inversion.summary import ArticulatorRow


@dataclass(frozen=True)
class Articulator(ArticulatorRow):
    system: str


@dataclass(frozen=True)
class MutualInformation:
    """Between codes of the sound and of the measured EMA, in bits. `plain`: not corrected for chance."""

    system: str
    codes: int | None = None
    frames: int | None = None
    before: float | None = None
    after: float | None = None
    plain_before: float | None = None
    plain_after: float | None = None
    reason: str | None = None


@dataclass
class Articulations:
    articulators: list[Articulator] = field(default_factory=list)
    mutual_information: list[MutualInformation] = field(default_factory=list)
    trajectories: dict[tuple[str, str], list[Trajectory]] = field(default_factory=dict)  # by stimulus


def articulations(score_sets: Sequence[ScoreSet]) -> Articulations:
    """Over all that was scored, rated or not."""
    rows = {row.subject: row for one in score_sets for row in one.rows if row.evidence and row.subject}
    source = {row.subject: one.source for one in score_sets for row in one.rows if row.evidence}
    by_system, found = group_by(rows, lambda subject: subject[0]), Articulations()
    for system in in_order(by_system):
        subjects = sorted(by_system[system], key=lambda subject: natural_key(subject[1] or ""))
        if len({rows[subject].signatures.get("ee") for subject in subjects}) > 1:
            found.mutual_information.append(MutualInformation(system, reason="scored with different models"))
            continue
        one = articulation_of((rows[s].evidence for s in subjects), name=f"{source[subjects[0]]}, {system}")
        found.articulators += [Articulator(**asdict(row), system=system) for row in one.table]
        bits = {"reason": one.information} if isinstance(one.information, str) else asdict(one.information)
        found.mutual_information.append(MutualInformation(system, **bits))
        found.trajectories[system, subjects[0][1] or ""] = one.trajectories
    return found
