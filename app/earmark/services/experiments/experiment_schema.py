"""What an experiment file may hold, as a model for each method and as a JSON schema."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints, create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from earmark.formats.tables.table import column_name
from earmark.methods import all_methods
from earmark.methods.running.design import Design, Line, Sentence
from earmark.services.core.score_settings import ScoreSettings
from earmark.services.experiments.settings import settings_model

# The other keys are the method's settings.
FILE_KEYS = ("name", "method", "audio", "utterances", "scoring", "parts")
_Path = Annotated[str, StringConstraints(min_length=1, max_length=1000, pattern=r"^[^\x00]*$")]
_Name = Annotated[Line, StringConstraints(pattern=r"^[^\x00-\x1f]*$")]
_Files = Annotated[dict[_Name, _Path], Field(min_length=1)]
_Systems = Annotated[dict[_Name, _Files], Field(min_length=1)]
_Paths = Annotated[list[_Path], Field(min_length=1)]
_Cells = dict[Annotated[Line, AfterValidator(column_name)], Sentence | None]


@cache
def file_model(method: str) -> type[Design]:
    audio = "A folder or zip of systems; a list of NAME=PATH; or each system's file for each utterance."
    utterances = "A table of utterances, or each one's text, speaker, prompt, language and further cells."
    texts = "A file of texts, or each utterance's text."
    parts = "Further tests on the same audio, behind the same link: each a method, a name and settings."
    this_method: Any = Literal[method]
    return create_model(
        method,
        __base__=settings_model(method),
        __doc__=all_methods()[method].summary,
        name=(Line | None, Field(None, description="Listeners never see it. Default: the file's.")),
        method=(this_method, ...),
        audio=(_Path | _Paths | _Systems | None, Field(None, description=audio)),
        utterances=(_Path | dict[_Name, _Cells] | None, Field(None, description=utterances)),
        texts=(_Path | dict[Line, Sentence], Field({}, description=texts)),
        metrics=(list[str] | str | None, Field(None, description="Short for `metrics` under `scoring`.")),
        scoring=(ScoreSettings | None, Field(None, description="How the objective scores are computed.")),
        parts=(list[dict[str, Any]], Field([], description=parts)),
    )


def file_schema() -> dict[str, Any]:
    models = {method: file_model(method) for method in all_methods()}
    references, definitions = models_json_schema(
        [(model, "validation") for model in models.values()], schema_generator=_ForYaml
    )
    return {
        "$schema": _ForYaml.schema_dialect,
        "title": "An Earmark experiment",
        "type": "object",
        "required": ["method"],
        "properties": {"method": {"enum": list(models)}},
        "allOf": [
            {
                "if": {"required": ["method"], "properties": {"method": {"const": method}}},
                "then": references[model, "validation"],
            }
            for method, model in models.items()
        ],
        **definitions,
    }


class _ForYaml(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """Editors take an unquoted 001 or No for a number or a boolean, where Earmark reads text."""
        return super().str_schema(schema) | {"type": ["string", "number", "boolean"]}

    def dict_schema(self, schema: core_schema.DictSchema) -> JsonSchemaValue:
        """Validators cannot match a pattern against a key that YAML gave them as a number."""
        described = super().dict_schema(schema)
        for values in described.pop("patternProperties", {}).values():
            described["additionalProperties"] = values
        return described
