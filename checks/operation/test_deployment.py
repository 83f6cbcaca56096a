"""docker-compose.yml and the Dockerfile, without a Docker engine: their commands run as plain processes."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest

from tests.support.api import TOKEN, Experiment, Listener, wait_for
from tests.support.buckets import free_ports
from tests.support.fixtures import require_program
from tests.support.sounds import corpus

ROOT = Path(__file__).parents[2]
PASSWORD = "p@ss:w/rd#?%41 &$HOME+é"
OWN_PROGRAMS = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "OPENBLAS_NUM_THREADS": "1"}


def compose(folder, variables):
    """`docker-compose config`, with the variables in .env."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}='{value}'\n" for name, value in variables.items()))
    command = [require_program("docker-compose", "docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


def services_of(folder, variables):
    configured = compose(folder, {"POSTGRES_PASSWORD": PASSWORD} | variables)
    assert (configured.returncode, configured.stderr) == (0, "")
    return json.loads(configured.stdout.replace("$$", "$"))["services"]  # it writes $ as a compose file does


def on_loopback(command, port):
    return [word.replace("0.0.0.0", "127.0.0.1").replace(":8000", f":{port}") for word in command]


def succeeds(command, **options):
    return subprocess.run(command, capture_output=True, **options).returncode == 0


@contextmanager
def running(command, log, **options):
    with log.open("a") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(60)
        print(log.name, log.read_text())  # shown if the check fails


@contextmanager
def postgres_of(service, log):
    """A cluster of its own that asks for the password, set up as the image does it. Gives its port."""
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), os.environ["PATH"]]
    programs = Path(require_program("initdb", "postgresql", os.pathsep.join(folders))).parent
    user, (port,) = service["environment"]["POSTGRES_USER"], free_ports(1)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "password").write_text(password := service["environment"]["POSTGRES_PASSWORD"])
        env = {"PATH": str(programs), "PGDATA": "data", "PGPORT": str(port), "PGPASSWORD": password}
        options = {"cwd": folder, "env": env}
        if os.geteuid() == 0:  # as whom PostgreSQL refuses to run
            shutil.chown(folder, "nobody")
            options["user"] = "nobody"
        initdb = [
            "initdb",
            "-U",
            user,
            "--pwfile=password",
            "--auth=scram-sha-256",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(initdb, check=True, **options)
        with running([*service["command"], "-h", "127.0.0.1", "-k", ""], log, **options):
            wait_for(lambda: succeeds(service["healthcheck"]["test"][1:], **options))
            subprocess.run(["createdb", "-h", "127.0.0.1", "-U", user, user], check=True, **options)
            yield port


def test_the_compose_file_has_no_default_password_and_opens_one_local_port(tmp_path):
    refused = compose(tmp_path, {})
    assert refused.returncode and "POSTGRES_PASSWORD" in refused.stderr
    services = services_of(tmp_path, {"EARMARK_MAX_FILES": "7"})
    assert services.keys() == {"web", "worker", "db"}
    assert all(own["healthcheck"]["test"] and own["volumes"] for own in services.values())
    assert [port["host_ip"] for own in services.values() for port in own.get("ports", ())] == ["127.0.0.1"]
    assert services["worker"]["environment"]["EARMARK_MAX_FILES"] == "7"
    added = services_of(tmp_path, {"COMPOSE_PROFILES": "models"})["model-worker"]
    assert (added["command"], added["build"]["args"]) == (["earmark", "worker"], {"EXTRAS": "[models]"})


@pytest.mark.parametrize("audio", ["shared folder", "bucket"])
def test_two_web_and_two_worker_processes_on_one_database(tmp_path, request, audio):
    bucket = request.getfixturevalue("bucket") if audio == "bucket" else None
    variables = {"EARMARK_AUDIO_URL": bucket.url, **bucket.environment} if bucket else {}
    services = services_of(tmp_path, {"EARMARK_TOKEN": TOKEN} | variables)
    with ExitStack() as stack:
        database_port = stack.enter_context(postgres_of(services["db"], tmp_path / "db.log"))

        def start(service, name, port=None):
            """Gives the process and its health check."""
            env = OWN_PROGRAMS | services[service]["environment"] | {"HOME": str(tmp_path)}
            env["EARMARK_DATA"] = str(tmp_path / (name if bucket else "data"))
            env["EARMARK_DATABASE_URL"] = env["EARMARK_DATABASE_URL"].replace(
                "@db/", f"@127.0.0.1:{database_port}/"
            )
            command = [
                *services[service]["command"],
                *(["--port", str(port)] if port else ["--workers", "1"]),
            ]
            process = stack.enter_context(
                running(on_loopback(command, port), tmp_path / f"{name}.log", env=env)
            )

            def healthy():
                return succeeds(on_loopback(services[service]["healthcheck"]["test"][1:], port), env=env)

            return process, healthy

        ports = free_ports(2)
        webs = [start("web", f"web{port}", port) for port in ports]  # both find the database empty
        wait_for(lambda: all(healthy() for _, healthy in webs))
        clients = [
            stack.enter_context(
                httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
            )
            for port in ports
        ]
        first = Experiment.opened(clients[0], files=corpus(utterances=4), practice_trials=0)
        second = Experiment(clients[1], first.id)

        if bucket:
            bucket.away = True
        workers = [start("worker", f"worker{number}") for number in range(2)]
        wait_for(lambda: first.status()["workers"] == 2)
        if bucket:
            # More failures than a job is allowed crashes, and none of them counts against the audio.
            logs = list(tmp_path.glob("worker*.log"))
            wait_for(lambda: sum(log.read_text().count("tried again") for log in logs) >= 8)
            assert (first.status()["scoring"]["failed"], workers[0][1]()) == (0, False)
            bucket.away = False
        assert second.wait_for_scores() == {"total": 8, "done": 8, "failed": 0}
        assert all(healthy() for _, healthy in workers)

        def take_part(number):
            """Each request may reach either web process."""
            here = (first, second)[number % 2].join()
            there = Listener(clients[1 - number % 2], here.url.rpartition("/")[2])
            answered = []
            while trials := here.answer(limit=1):
                assert here.hear(trials[0]) == there.hear(trials[0])
                assert there.hear(trials[0])[0].startswith(b"fLaC")
                answered += trials
                here, there = there, here
            return len(answered)

        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(take_part, range(6))) == [12] * 6
        report = first.report()
        webs[0][0].kill()
        webs[0][0].wait()
        assert (webs[0][1](), report["n_ratings"], second.report()) == (False, 72, report)
        for process, _ in workers:
            process.terminate()
            process.wait(60)
        assert not workers[0][1]()


def copy_build_context(folder):
    """.dockerignore leaves out everything, lets some back in, and then leaves out what was compiled."""
    everything, *rules = (ROOT / ".dockerignore").read_text().split()
    assert everything == "*"
    ignore = shutil.ignore_patterns(*(rule.removeprefix("**/") for rule in rules if rule[0] != "!"))
    folder.mkdir()
    for path in (ROOT / rule[1:] for rule in rules if rule[0] == "!"):
        shutil.copytree(path, folder / path.name, ignore=ignore) if path.is_dir() else shutil.copy(
            path, folder
        )


def test_the_images_steps(tmp_path):
    """All but those that change the system: apt-get and useradd."""
    text = (ROOT / "Dockerfile").read_text().replace("/opt/earmark", str(tmp_path / "opt"))
    _, build, final = (re.findall(r"^([A-Z]+) (.*)", stage, re.M) for stage in text.split("FROM "))
    copy_build_context(source := tmp_path / "src")
    (install,) = (step for kind, step in build if kind == "RUN" and "apt-get" not in step)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(install, shell=True, check=True, cwd=source, env=os.environ | {"PATH": path})
    shutil.rmtree(source)

    final, (port,) = dict(final), free_ports(1)
    assert int(final["USER"]) > 0 and f"--uid {final['USER']} " in final["RUN"]
    variables = final["ENV"].replace(":$PATH", "").replace("=/data", f"={tmp_path}/data")  # so no compiler
    env = dict(pair.split("=") for pair in variables.split()) | {
        "HOME": str(tmp_path),
        "EARMARK_TOKEN": TOKEN,
    }
    command = on_loopback([*json.loads(final["CMD"]), "--port", str(port)], port)
    health = on_loopback(json.loads(final["HEALTHCHECK"].partition("CMD ")[2]), port)
    assert not succeeds(health, env=env)
    with (
        running(command, tmp_path / "image.log", env=env, cwd=tmp_path),
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        wait_for(lambda: succeeds(health, env=env))
        experiment = Experiment.opened(client)
        assert experiment.join().answer() and experiment.wait_for_scores()["done"] == 6
        assert experiment.call("GET", "/report.html").status_code == 200
        assert succeeds(["earmark", "backup", "backup.zip"], env=env, cwd=tmp_path)
