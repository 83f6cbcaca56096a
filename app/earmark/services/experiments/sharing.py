"""Who may work on an experiment: its owner, and those with whom they share it."""

from dataclasses import dataclass

from earmark.errors import Conflict, Forbidden, NotFound
from earmark.services.accounts import experimenters
from earmark.services.core.context import Context
from earmark.services.core.queries import load_experiment, load_home, load_whole
from earmark.services.experiments import queries


@dataclass(frozen=True)
class Sharing:
    owner: str
    shared_with: list[str]


def require_visible(context: Context, experiment_id: str, user_id: int) -> None:
    """Another's experiment gets the same answer as one that does not exist."""
    with context.db.read() as connection:
        if not queries.is_visible(connection, experiment_id, user_id):
            raise NotFound("there is no such experiment, or it is not shared with you")


def require_owner(context: Context, experiment_id: str, user_id: int, action: str) -> None:
    with context.db.read() as connection:
        if load_experiment(connection, experiment_id).owner_id != user_id:
            raise Forbidden(f"only the experiment's owner can {action}")


def get(context: Context, experiment_id: str) -> Sharing:
    with context.db.read() as connection:
        home = load_home(connection, experiment_id)
        owner = experimenters.load(connection, home.owner_id)
        return Sharing(owner.name, sorted(queries.colleagues(connection, home.id)))


def shared_by(context: Context, user_id: int) -> dict[str, str]:
    """The owner's name, for the id of each experiment that is shared with this user."""
    with context.db.read() as connection:
        return queries.owners_of_shared(connection, user_id)


def share(context: Context, experiment_id: str, name: str, *, by: int) -> None:
    require_owner(context, experiment_id, by, "share it")
    with context.db.write() as connection:
        experiment = load_whole(connection, experiment_id, "share it", lock=True)
        if (user := experimenters.load_named(connection, name)).id == experiment.owner_id:
            raise Conflict(f"{user.name} owns this experiment already")
        queries.set_shared(connection, experiment_id, user.id, shared=True)


def unshare(context: Context, experiment_id: str, name: str, *, by: int) -> None:
    """Anyone may give up their own share."""
    if (user := experimenters.find(context, name)).id != by:
        require_owner(context, experiment_id, by, "stop sharing it")
    with context.db.write() as connection:
        experiment = load_whole(connection, experiment_id, "stop sharing it")
        queries.set_shared(connection, experiment.id, user.id, shared=False)
