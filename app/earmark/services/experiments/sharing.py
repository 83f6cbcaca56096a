"""Who may work on an experiment: its owner, and those with whom they share it."""

from dataclasses import dataclass

import sqlalchemy as sa

from earmark.errors import Conflict, Forbidden, NotFound
from earmark.services.accounts import experimenters
from earmark.services.core.context import Context
from earmark.services.core.records import load_experiment
from earmark.services.experiments.lifecycle import visible_to
from earmark.storage.schema import experiments, shares, users


@dataclass(frozen=True)
class Sharing:
    owner: str
    shared_with: list[str]


def require_visible(context: Context, experiment_id: str, user_id: int) -> None:
    """Another's experiment gets the same answer as one that does not exist."""
    query = sa.select(experiments.c.id).where(experiments.c.id == experiment_id, visible_to(user_id))
    with context.db.read() as connection:
        if not (experiment_id.isalnum() and connection.execute(query).first()):
            raise NotFound("there is no such experiment, or it is not shared with you")


def require_owner(context: Context, experiment_id: str, user_id: int, action: str) -> None:
    with context.db.read() as connection:
        if load_experiment(connection, experiment_id).owner_id != user_id:
            raise Forbidden(f"only the experiment's owner can {action}")


def get(context: Context, experiment_id: str) -> Sharing:
    others = sa.select(users.c.name).join(shares).where(shares.c.experiment_id == experiment_id)
    with context.db.read() as connection:
        owner = experimenters.load(connection, load_experiment(connection, experiment_id).owner_id)
        return Sharing(owner.name, sorted(connection.scalars(others)))


def shared_by(context: Context, user_id: int) -> dict[str, str]:
    """The owner's name, for the id of each experiment that is shared with this user."""
    owned = shares.join(experiments).join(users, users.c.id == experiments.c.owner_id)
    query = sa.select(experiments.c.id, users.c.name).select_from(owned).where(shares.c.user_id == user_id)
    with context.db.read() as connection:
        return {row.id: row.name for row in connection.execute(query)}


def share(context: Context, experiment_id: str, name: str, *, by: int) -> None:
    require_owner(context, experiment_id, by, "share it")
    with context.db.write() as connection:
        experiment = load_experiment(connection, experiment_id, lock=True)
        if (user := experimenters.load_named(connection, name)).id == experiment.owner_id:
            raise Conflict(f"{user.name} owns this experiment already")
        _withdraw(connection, experiment_id, user.id)
        connection.execute(shares.insert().values(experiment_id=experiment_id, user_id=user.id))


def unshare(context: Context, experiment_id: str, name: str, *, by: int) -> None:
    """Anyone may give up their own share."""
    if (user := experimenters.find(context, name)).id != by:
        require_owner(context, experiment_id, by, "stop sharing it")
    with context.db.write() as connection:
        _withdraw(connection, experiment_id, user.id)


def _withdraw(connection: sa.Connection, experiment_id: str, user_id: int) -> None:
    connection.execute(
        shares.delete().where(shares.c.experiment_id == experiment_id, shares.c.user_id == user_id)
    )
