"""The REST API from the outside."""

import csv
import io
import time

from tests.support.sounds import corpus, zipped

TOKEN = "test-token"
AUTH = {"authorization": f"Bearer {TOKEN}"}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def wait_for(condition, seconds=120):
    """The limit only ends a hang."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return result


class Experiment:
    def __init__(self, client, id):
        self.client, self.id = client, id
        self.code = self.status()["code"]

    @classmethod
    def draft(cls, client, method="mos", **settings):
        made = client.post(
            "/api/v1/experiments", json={"name": "Trial", "method": method, **settings}, headers=AUTH
        )
        assert made.status_code == 201, made.text
        return cls(client, made.json()["id"])

    @classmethod
    def opened(cls, client, method="mos", files=None, **settings):
        experiment = cls.draft(client, method, **settings)
        for response in (experiment.upload(files or corpus()), experiment.call("POST", "/open")):
            assert response.is_success, response.text
        return experiment

    def call(self, verb, path="", **options):
        return self.client.request(verb, f"/api/v1/experiments/{self.id}{path}", headers=AUTH, **options)

    def upload(self, files):
        return self.call("POST", "/stimuli", files={"file": ("audio.zip", zipped(files))})

    def add_part(self, method, **settings):
        added = self.call("POST", "/parts", json={"method": method, **settings})
        assert added.status_code == 201, added.text
        return Experiment(self.client, added.json()["id"])

    def status(self):
        return self.call("GET").json()

    def table(self, name):
        return rows_of(self.call("GET", f"/{name}.csv").text)

    def report(self):
        return self.call("GET", "/report.json").json()

    def wait_for_scores(self, seconds=120):
        def settled():
            scoring = self.status()["scoring"]
            return scoring if scoring["done"] + scoring["failed"] == scoring["total"] else None

        return wait_for(settled, seconds)

    def join(self, **query):
        joined = self.client.post(f"/api/v1/listen/{self.code}", params=query)
        assert joined.status_code == 201, joined.text
        return Listener(self.client, joined.json()["token"])


class Listener:
    def __init__(self, client, token):
        self.client, self.url = client, f"/api/v1/listeners/{token}"

    def page(self):
        return self.client.get(f"{self.url}/page").json()

    def rate(self, trial, rating, **more):
        return self.client.put(f"{self.url}/ratings/{trial['id']}", json={"rating": rating, **more})

    def hear(self, trial):
        return [self.client.get(audio["url"]).content for audio in trial["audio"]]

    def answer(self, choose=lambda trial: (trial["choices"] or ["words"])[0], limit=None):
        """Answers until the end, or `limit` trials, and returns those trials."""
        answered = []
        while not (page := self.page())["done"]:
            for trial in page["trials"]:
                if len(answered) == limit:
                    return answered
                if trial["rating"] is None:
                    saved = self.rate(trial, choose(trial))
                    assert saved.status_code == 200, saved.text
                    answered.append(trial)
        return answered
