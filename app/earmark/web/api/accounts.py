"""The REST calls about one's own account, and about sharing."""

from typing import Annotated

from fastapi import Body, Request, Response

from earmark.services.accounts import api_tokens
from earmark.services.accounts.experimenters import User
from earmark.services.experiments import sharing
from earmark.web import cookies
from earmark.web.guards import Ctx, Gate, Me, experimenter_router

router = experimenter_router()
Text = Annotated[str, Body(embed=True)]


@router.get("/account")
def get_account(me: Me) -> User:
    return me


@router.put("/account/password", status_code=204)
def change_password(
    new: Text, request: Request, response: Response, gate: Gate, me: Me, current: Text = ""
) -> None:
    """Needs `current` if there is one. Signs every other browser out; tokens stay."""
    signed_in = gate.change_password(me.id, current, new)
    if cookies.read(request, "session"):
        cookies.remember(request, response, signed_in)


@router.get("/account/tokens")
def list_tokens(context: Ctx, me: Me) -> list[api_tokens.Token]:
    return api_tokens.list_all(context, me.id)


@router.post("/account/tokens", status_code=201)
def create_token(label: Text, context: Ctx, me: Me) -> api_tokens.NewToken:
    """The token is shown only this once."""
    return api_tokens.create(context, me.id, label)


@router.delete("/account/tokens/{token_id}", status_code=204)
def revoke_token(token_id: str, context: Ctx, me: Me) -> None:
    """Also signs out the browsers that signed in with it."""
    api_tokens.delete(context, me.id, token_id)


@router.get("/experiments/{id}/shares")
def list_shares(id: str, context: Ctx) -> sharing.Sharing:
    return sharing.get(context, id)


@router.put("/experiments/{id}/shares/{name}", status_code=204)
def share(id: str, name: str, context: Ctx, me: Me) -> None:
    """For the owner. The other can then do everything but delete it, share it and erase a listener."""
    sharing.share(context, id, name, by=me.id)


@router.delete("/experiments/{id}/shares/{name}", status_code=204)
def unshare(id: str, name: str, context: Ctx, me: Me) -> None:
    """For the owner, or to give up one's own share."""
    sharing.unshare(context, id, name, by=me.id)
