"""The yardstick: FastAPI and one durable SQLAlchemy Core insert, on Earmark's server, engine and pool."""

import socket
import subprocess
import sys
from contextlib import contextmanager

import sqlalchemy as sa
from fastapi import FastAPI
from pydantic import BaseModel

from earmark.cli.running import serve
from earmark.storage.database import Database

answers = sa.Table(
    "bare_answers",
    sa.MetaData(),
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("rating", sa.Integer),
    sa.Column("seconds", sa.Double),
)


class Answer(BaseModel):
    rating: int
    seconds: float


def create_app(db):
    app, insert = FastAPI(), answers.insert()
    with db.write() as connection:
        answers.create(connection)

    @app.put("/answers")
    def save(answer: Answer) -> dict[str, bool]:
        with db.write() as connection:
            connection.execute(insert, {"rating": answer.rating, "seconds": answer.seconds})
        return {"saved": True}

    return app


@contextmanager
def running_bare(url):
    """Its port."""
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listening:
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, "-m", __name__, url.render_as_string(), str(listening.fileno())]
        with subprocess.Popen(command, pass_fds=[listening.fileno()]) as process:
            try:
                yield listening.getsockname()[1]
            finally:
                process.kill()


if __name__ == "__main__":
    serve(create_app(Database(sa.make_url(sys.argv[1]))), socket.socket(fileno=int(sys.argv[2])))
