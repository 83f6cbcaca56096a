"""schemathesis on the OpenAPI description of a server started here, on loopback. Fails on any 5xx.

python -m benchmarks.fuzzing.api [--database URL] [--examples N] [--seed N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import httpx2

from earmark.offline.inversion_training import train_on
from tests.support.accounts import PASSWORD, bearer
from tests.support.api import AUTH, TOKEN, Experiment
from tests.support.articulation import articulated_corpus, as_entries
from tests.support.processes import Server, earmark
from tests.support.sounds import corpus, write_folder, zipped

_MOST_SECONDS = 3600


def real_things(server):
    """Values for parameters, by the part of the path before them or else by name; and files, by call."""
    client, audio, speech = server.client, corpus(), articulated_corpus(5, seconds=1)
    model = train_on(as_entries(speech), method="gsc").encode()
    rated = Experiment.opened(client)
    for _ in range(3):
        rated.join().answer(lambda trial: trial["id"] % 5 + 1)
    others = [
        Experiment.opened(client, "intonation"),
        Experiment.opened(client, "abx"),
        Experiment.draft(client),
    ]
    earmark("user", "add", "ben", env=server.env).check_returncode()
    his = bearer(earmark("user", "token", "ben", env=server.env).stdout.strip())
    # Ben's, so that it stays open whatever the fuzzer does as the first experimenter.
    with httpx2.Client(
        base_url=server.url, auth=partial(_with_headers, his), timeout=120, trust_env=False
    ) as ben:
        heard = Experiment.opened(ben)
        listener = heard.join()
        trials = listener.page()["trials"]

    def made(path, **sent):
        return client.post(f"/api/v1{path}", headers=AUTH, **sent).json()["id"]

    values = {
        "experiments": [experiment.id for experiment in (rated, *others)],
        "models": [made("/models", files={"file": ("m", model)})],
        "spare experiments": [Experiment.opened(client).id for _ in range(3)],
        "spare models": [made("/models", files={"file": ("m", model)})],
        "tokens": [made("/account/tokens", json={"label": "spare"})],
        "shares": ["ben", "admin"],
        "report": ["systems.csv", "systems.tex", "means.svg"],
        "code": [heard.code],
        "token": [listener.url.rpartition("/")[2]],
        "trial_id": [trial["id"] for trial in trials],
        "button": [0],
        "system": ["alpha", "reference"],
        "utterance": ["utt0", "utt1"],
        "method": list(client.get("/api/v1/methods", headers=AUTH).json()),
        "rating": [1, 5],
        "current": [PASSWORD],
        "new": [PASSWORD],
    }
    track = next(data for name, data in speech.items() if name.endswith(".ema"))
    files = {
        "stimuli/a.zip": zipped({"gamma/utt0.wav": audio["beta/utt0.wav"]}),
        "labels/utt0.txt": b"0.05\t0.2\ta\n",
        "contours/a.zip": zipped({"alpha/utt0.f0": "".join(f"{n / 100} 120\n" for n in range(30))}),
        "ema/utt0.ema": track,
        "score/a.wav": audio["alpha/utt0.wav"],
        "analyze/ratings.csv": rated.call("GET", "/ratings.csv").content,
        "experiment-files/a.yaml": rated.call("GET", "/experiment.yaml").content,
        "import/a.zip": rated.call("GET", "/export.zip").content,
        "texts/a.txt": b"utt0 One\nutt1 Two\nutt2 Three\n",
        "models/a.model": model,
        "train/a.zip": zipped(speech),
    }
    write_folder(server.folder / "files", files)
    return values


def _with_headers(headers, request):
    request.headers.update(headers)
    return request


def description(server):
    """Two bodies are described as any object, which would never hit on a setting's name."""
    described = server.client.get("/openapi.json").json()
    methods = server.client.get("/api/v1/methods", headers=AUTH).json()
    shapes = described["components"]["schemas"]
    for design in methods.values():
        shapes.update(design.pop("$defs", {}))
    for path, schema in [("", {"anyOf": list(methods.values())}), ("/scoring", shapes["ScoreSettings"])]:
        body = described["paths"]["/api/v1/experiments/{id}" + path]["patch"]["requestBody"]
        body["content"]["application/json"]["schema"] = schema
    return json.dumps(described).replace("#/$defs/", "#/components/schemas/")


def fuzz(server, *, examples, seed, phases="coverage,fuzzing"):
    """The count of each status for each call, and what schemathesis said if it failed."""
    (server.folder / "values.json").write_text(json.dumps(real_things(server)))
    (server.folder / "openapi.json").write_text(description(server))
    command = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", server.url]
    command += ["--header", f"Authorization: Bearer {TOKEN}", "--checks", "not_a_server_error"]
    command += ["--max-examples", str(examples), "--seed", str(seed), "--phases", phases]
    command += [
        "--max-redirects",
        "0",
        "--request-timeout",
        "120",
        "--suppress-health-check",
        "all",
        "--no-shrink",
    ]
    hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("api_hooks.py")), "NO_PROXY": "*"}
    run = subprocess.run(
        command,
        cwd=server.folder,
        env=os.environ | hooks,
        capture_output=True,
        text=True,
        timeout=_MOST_SECONDS,
    )
    statuses = defaultdict(Counter)
    for line in (server.folder / "answers.txt").read_text().splitlines():
        call, _, status = line.rpartition(" ")
        statuses[call][int(status)] += 1
    return statuses, run.stdout + run.stderr if run.returncode else ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", help="the URL of an empty PostgreSQL database; default: SQLite")
    parser.add_argument("--examples", type=int, default=50, help="random requests for each call")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch), asked.database) as server:
        statuses, complaints = fuzz(server, examples=asked.examples, seed=asked.seed)
        log = (server.folder / "server.log").read_text().removeprefix(server.output)
    print("| call | statuses |\n|---|---|")
    for call, counts in sorted(statuses.items()):
        print(f"| {call} | " + ", ".join(f"{status}: {n}" for status, n in sorted(counts.items())) + " |")
    total = sum(statuses.values(), Counter())
    failed = sum(n for status, n in total.items() if status >= 500)
    print(f"\n{total.total():,} requests to {len(statuses)} calls; {failed} answered 5xx.")
    if failed or complaints:
        sys.exit(f"{complaints}\nThe server's log:\n{log}")


if __name__ == "__main__":
    main()
