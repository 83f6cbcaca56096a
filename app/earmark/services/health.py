"""Whether scoring can go on, for a worker's health check."""

from earmark.errors import Conflict
from earmark.services import workers
from earmark.services.context import Context


def check_scoring(context: Context) -> int:
    """The number of live workers. Raises if there is none, or the database or the audio store is away."""
    context.audio.check()
    if not (alive := workers.alive(context)):
        raise Conflict("no worker is running")
    return len(alive)
