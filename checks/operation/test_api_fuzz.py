"""A short, seeded run of benchmarks/fuzzing/api.py, on both databases."""

from benchmarks.fuzzing.api import fuzz
from tests.support.processes import Server


def test_no_call_answers_5xx(tmp_path, database_url):
    with Server(tmp_path, database_url) as server:
        statuses, complaints = fuzz(server, examples=8, seed=1, phases="fuzzing")
        described = server.client.get("/openapi.json").json()["paths"]
    assert not complaints, complaints + (tmp_path / "server.log").read_text()
    assert set(statuses) == {f"{verb.upper()} {path}" for path, verbs in described.items() for verb in verbs}
    never_worked = [call for call, counts in statuses.items() if min(counts) >= 300]
    assert len(never_worked) < len(statuses) / 4, never_worked
    assert "GET /api/v1/listeners/{token}/page" not in never_worked
