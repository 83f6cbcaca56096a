import json
import re
from importlib.resources import files
from random import Random

import pytest

from earmark.messages import Translator, catalogue
from earmark.methods import all_methods
from earmark.methods.running import attention
from earmark.methods.running.design import CONSENT
from earmark.methods.running.trials import Clip
from earmark.services.listening import answering, crowd, joining, live

LANGUAGES = ["de", "fr", "es", "ja", "zh"]


def english():
    """All that a listener can read."""
    texts = [
        CONSENT,
        attention.TRAP,
        attention.HEADPHONES.text,
        *(c.label for c in attention.HEADPHONES.choices),
    ]
    texts += [live.CLOSED, live.NOT_OPEN, live.UNKNOWN_LISTENER, answering.TOO_LATE, answering.OVERTAKEN]
    texts += [joining.FULL, joining.FULL_FOR_NOW]
    texts += [crowd.NO_PARTICIPANT, crowd.RETURN_SUBMISSION, joining.UNCLEAR_PARTICIPANT]
    for method in all_methods().values():
        options = method.design.model_json_schema()["properties"].items()
        for design in [
            method.design(),
            *(method.design(**{n: v}) for n, own in options for v in own.get("enum", ())),
        ]:
            texts += [method.question(design), method.instructions(design)]
            texts += [choice.label for choice in method.choices(design)]
            texts += [
                c.label for c in method.gold(Clip("Play", ""), Clip("Play", ""), "", design, Random()).clips
            ]
    scripts = files("earmark.static").rglob("*.js")
    for source in [*scripts, files("earmark.templates") / "listen.html"]:
        texts += re.findall(r'\b(?:say|_)\("([^"]+)"', source.read_text(encoding="utf-8"))
    return [text for text in dict.fromkeys(texts) if len(text) > 1]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_catalogue_has_every_message_with_its_placeholders_and_says_who_translated_it(language):
    messages = catalogue(language)
    assert set(messages) == set(english())
    for source, translation in messages.items():
        assert sorted(re.findall(r"{\w+}", source)) == sorted(re.findall(r"{\w+}", translation)), source
    about = json.loads((files("earmark.messages") / f"{language}.json").read_bytes())["about"]
    assert "Model-translated" in about


def test_the_experimenters_wording_comes_first_and_a_region_shares_its_language():
    say = Translator("de-CH", {"Next": "Wiiter"})
    assert [say("Next"), say("Thank you"), say("my own"), say.direction] == [
        "Wiiter",
        "Vielen Dank",
        "my own",
        "ltr",
    ]
    assert Translator("ar", {}).direction == "rtl"
