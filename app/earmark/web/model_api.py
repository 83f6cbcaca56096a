"""The REST calls about inversion models."""

from fastapi import Response

from earmark.services import models
from earmark.web.guards import Ctx, FormText, Me, OneFile, experimenter_router

router = experimenter_router()


@router.get("/models")
def list_models(context: Ctx, me: Me) -> list[models.StoredModel]:
    return models.list_all(context, me.id)


@router.post("/models", status_code=201)
def add_model(file: OneFile, context: Ctx, me: Me, name: FormText = None) -> models.StoredModel:
    """A file from `earmark inversion train`."""
    return models.add_model(context, file.file, file.filename or "model", name=name, owner_id=me.id)


@router.post("/models/train", status_code=202)
def train_model(
    file: OneFile,
    context: Ctx,
    me: Me,
    name: FormText = None,
    method: FormText = None,
    sentence: FormText = None,
) -> models.StoredModel:
    """A zip of one speaker's audio and EMA. A worker trains on it; follow `state` and `percent`."""
    return models.add_corpus(
        context,
        file.file,
        file.filename or "corpus",
        name=name,
        method=method,
        sentence=sentence,
        owner_id=me.id,
    )


@router.get("/models/{id}")
def get_model(id: str, context: Ctx) -> models.StoredModel:
    return models.get(context, id)


@router.get("/models/{id}/file")
def download_model(id: str, context: Ctx) -> Response:
    headers = {"content-disposition": 'attachment; filename="inversion.model"'}
    return Response(models.model_file(context, id), media_type="application/octet-stream", headers=headers)


@router.delete("/models/{id}", status_code=204)
def delete_model(id: str, context: Ctx) -> None:
    """Also cancels its training. Refused while an experiment is scored with it."""
    models.delete(context, id)
