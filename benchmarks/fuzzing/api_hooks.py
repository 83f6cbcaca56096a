"""Loaded by schemathesis, in the folder that api.py prepares: puts real values in most requests."""

import json
import re
from pathlib import Path
from random import Random

import schemathesis

_VALUES = json.loads(Path("values.json").read_text())
_FILE_FIELDS = ("file", "ratings", "reference", "test")
_random = Random(0)


def _mostly():
    return _random.random() < 0.8


@schemathesis.hook
def before_call(context, case, kwargs):
    for before, name in re.findall(r"(\w*)/{(\w+)", case.path):
        deletes = case.method == "DELETE" and case.path.endswith(f"{{{name}}}")  # what other calls still need
        spare = deletes and _VALUES.get(f"spare {before}")
        if (real := spare or _VALUES.get(before) or _VALUES.get(name)) and _mostly():
            case.path_parameters[name] = _random.choice(real)
    for fields in (case.query, case.body):
        for name in sorted(_VALUES.keys() & fields.keys()) if isinstance(fields, dict) else ():
            if _mostly():
                fields[name] = _random.choice(_VALUES[name])
    if case.media_type == "multipart/form-data" and isinstance(case.body, dict) and _mostly():
        _attach_file(case, kwargs)


def _attach_file(case, kwargs):
    """The generated files have no suffix, and seldom parse."""
    file = next(Path("files", case.path.rpartition("/")[2]).glob("*"), None)
    if file is None:
        return
    names = [
        name for name in _FILE_FIELDS if name in case.body and (name != "reference" or "test" in case.body)
    ]
    fields = [
        (name, (None, str(value)))
        for name, value in case.body.items()
        if name not in names and value is not None
    ]
    kwargs["files"] = fields + [(name, (file.name, file.read_bytes())) for name in names]


@schemathesis.hook
def after_call(context, case, response):
    with Path("answers.txt").open("a") as answers:
        print(case.operation.label, response.status_code, file=answers)
