"""The REST calls about objective scores."""

from fastapi import Request, UploadFile

from earmark.formats.audio import Audio, check_file_size, decode_audio
from earmark.metrics.table import ScoreRow
from earmark.services.score_pair import PairScorer
from earmark.web.guards import experimenter_router

router = experimenter_router()


@router.post("/score")
def score_pair(reference: UploadFile, test: UploadFile, request: Request) -> ScoreRow:
    """The scores of one pair. Nothing is stored."""
    scorer: PairScorer = request.app.state.pair_scorer
    return scorer.score(_decode(reference), _decode(test))


def _decode(upload: UploadFile) -> Audio:
    name = upload.filename or "upload"
    check_file_size(upload.size or 0, name)
    return decode_audio(upload.file.read(), name)
