"""The way back to a platform, for each way of setting it up."""

import pytest

from earmark.methods.running.design import Design
from earmark.services.listening.crowd import RETURN_SUBMISSION, arrival, early_ending, ending

ID = "5f3a9c0e1b2d4a6f8e7c9b01"
SUBMISSIONS = "https://app.prolific.com/submissions"
COMPLETE = f"{SUBMISSIONS}/complete?cc="
PROLIFIC, OTHER = {"PROLIFIC_PID": "p1"}, {"participant": "a b"}


@pytest.mark.parametrize(
    ("settings", "query", "code", "url"),
    [
        ({"completion_url": COMPLETE + "C1ABC"}, PROLIFIC, "C1ABC", COMPLETE + "C1ABC"),
        ({"completion_url": COMPLETE + "NEW", "completion_code": "OLD"}, PROLIFIC, "NEW", COMPLETE + "NEW"),
        ({"completion_url": COMPLETE + "A%26B&x=1"}, {}, "A&B", COMPLETE + "A%26B&x=1"),
        ({"completion_code": COMPLETE + "C1ABC"}, PROLIFIC, "C1ABC", COMPLETE + "C1ABC"),
        ({"completion_code": "C1"}, {"participant": ID}, "C1", COMPLETE + "C1"),
        ({"completion_code": "C1"}, {"participant": ID.upper()}, "C1", COMPLETE + "C1"),
        ({"completion_code": "C1"}, OTHER | {"STUDY_ID": "s", "SESSION_ID": "t"}, "C1", COMPLETE + "C1"),
        ({"completion_code": "C1"}, OTHER, "C1", None),
        ({"completion_url": "https://x.test/?cc=de&c={code}"}, OTHER, "EM1", "https://x.test/?cc=de&c=EM1"),
        ({"completion_url": "https://x.test/?cc={participant}"}, OTHER, "EM1", "https://x.test/?cc=a%20b"),
        ({}, {"workerId": "W1"}, "EM1", None),
        ({}, {}, None, None),
    ],
)
def test_a_finished_listener_is_shown_the_code_that_is_sent(settings, query, code, url):
    design = Design(**settings)
    end = ending(design, arrival(design, query), "EM1", screened_out=False)
    assert (end.code, end.url, end.note) == (code, url, None)


@pytest.mark.parametrize(
    ("settings", "query", "given", "code", "url"),
    [
        ({"completion_code": "DONE"}, PROLIFIC, None, None, SUBMISSIONS),
        ({"completion_url": COMPLETE + "DONE"}, {"participant": ID}, None, None, SUBMISSIONS),
        ({"completion_code": "DONE"}, PROLIFIC, "OUT", "OUT", COMPLETE + "OUT"),
        ({"completion_url": COMPLETE + "DONE"}, OTHER, "OUT", "OUT", COMPLETE + "OUT"),
        ({"completion_code": COMPLETE + "DONE"}, OTHER, COMPLETE + "OUT", "OUT", COMPLETE + "OUT"),
        ({"completion_url": "https://x.test/DONE"}, PROLIFIC, "OUT", "OUT", COMPLETE + "OUT"),
        ({"completion_url": "https://x.test/DONE"}, OTHER, "OUT", "OUT", None),
        ({"completion_url": "https://x.test/{code}"}, OTHER, "OUT", "OUT", "https://x.test/OUT"),
        ({"completion_url": "https://x.test/{code}"}, OTHER, None, None, None),
        ({}, OTHER, "https://x.test/out?id={participant}", None, "https://x.test/out?id=a%20b"),
    ],
)
def test_who_leaves_early_has_a_way_back_that_does_not_count_as_complete(settings, query, given, code, url):
    design = Design(**settings)
    end = early_ending(design, arrival(design, query), given)
    assert (end.code, end.url) == (code, url)
    assert end.note == (RETURN_SUBMISSION if url == SUBMISSIONS else None)


def test_the_parameters_of_a_closed_platform_are_neither_kept_nor_refused():
    query = {"workerId": "W1", "assignmentId": "ASSIGNMENT_ID_NOT_AVAILABLE", "hitId": "H"}
    assert arrival(Design(), query).parameters == {"workerId": "W1"}
