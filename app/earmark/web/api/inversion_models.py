"""The REST calls about inversion models."""

from fastapi import Response

from earmark.services.scoring import inversion_models
from earmark.web.guards import Ctx, FormText, Me, OneFile, experimenter_router
from earmark.web.responses import attachment

router = experimenter_router()


@router.get("/models")
def list_models(context: Ctx, me: Me) -> list[inversion_models.StoredModel]:
    return inversion_models.list_all(context, me.id)


@router.post("/models", status_code=201)
def add_model(file: OneFile, context: Ctx, me: Me, name: FormText = None) -> inversion_models.StoredModel:
    """A file from `earmark inversion train`."""
    return inversion_models.add_model(context, file.file, file.filename or "model", name=name, owner_id=me.id)


@router.post("/models/train", status_code=202)
def train_model(
    file: OneFile,
    context: Ctx,
    me: Me,
    name: FormText = None,
    method: FormText = None,
    sentence: FormText = None,
) -> inversion_models.StoredModel:
    """A zip of one speaker's audio and EMA. A worker trains on it; follow `state` and `percent`."""
    return inversion_models.add_corpus(
        context,
        file.file,
        file.filename or "corpus",
        name=name,
        method=method,
        sentence=sentence,
        owner_id=me.id,
    )


@router.get("/models/{id}")
def get_model(id: str, context: Ctx) -> inversion_models.StoredModel:
    return inversion_models.get(context, id)


@router.get("/models/{id}/file")
def download_model(id: str, context: Ctx) -> Response:
    model = inversion_models.model_file(context, id)
    return Response(model, media_type="application/octet-stream", headers=attachment("inversion.model"))


@router.delete("/models/{id}", status_code=204)
def delete_model(id: str, context: Ctx) -> None:
    """Also cancels its training. Refused while an experiment is scored with it."""
    inversion_models.delete(context, id)
