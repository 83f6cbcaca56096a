"""What a heading or an id says by its words alone."""

import re
from collections.abc import Sequence

from earmark.formats.tables.table import words

# For each role: the names that surely mean it, then those that are used only if there is no sure one.
_USUAL_NAMES = {
    "listener": (
        "listener subject rater participant worker judge annotator evaluator assessor respondent user "
        "prolific_pid session_uuid",
        "session vp pid person",
    ),
    "system": (
        "system condition condition_num model algorithm codec sys",
        "method voice engine voice_type system_type model_type tts tts_system",
    ),
    "utterance": ("utterance sentence item utt sample", "text prompt phrase excerpt track"),
    "rating": (
        "rating score mos vote avg_score mean_score mean_rating opinion_score winner preferred preference",
        "answer response choice value grade mean average cmos ccr dmos",
    ),
    "system_a": ("system_a model_a condition_a system_1", "a left audio_a file_a wav_a url_a clip_a"),
    "system_b": ("system_b model_b condition_b system_2", "b right audio_b file_b wav_b url_b clip_b"),
    "transcript": (
        " ".join(
            f"{whose}_{what}"
            for whose in ("", "user", "listener", "participant", "typed")
            for what in ("transcript", "transcription")
        )
        + " hypothesis hyp typed typed_text",
        "",
    ),
    "expected_text": (
        " ".join(
            f"{which}_{what}"
            for which in ("expected", "reference", "ref", "target", "prompt", "true", "correct")
            for what in ("text", "transcript", "transcription")
        )
        + " ground_truth",
        "expected text prompt reference ref target truth",
    ),
    "file": (
        "file file_path file_url path wav wav_path audio audio_file audio_path audio_url url clip key",
        "short_file_name stimulus stimuli",
    ),
}
ROLES = tuple(_USUAL_NAMES)
QUESTION_NAME, MAX_QUESTIONS = "question_name", 20
# An export's column `round`, under a name that no other table's has: there, `round` may mean anything.
ROUND = "(round)"
# What any table may say of its test and its rows. The service's export has them all.
ABOUT_TEST = [
    "group",
    "control",
    "x",
    "expected_rating",
    "tolerance",
    "reference_system",
    "finished",
    "simulated",
    "screened_out",
    "question_name",
    "question_number",
    "test_method",
    "test_question",
    "test_labels",
    "test_scale",
    "test_screening",
    "test_stopped",
    "test_drop_narrow_range",
    "test_anchor",
    "test_goal",
    "test_budget",
    "test_looks",
    ROUND,
]
RECORDED = ("position", "seconds", "plays", "comment", "answered_at")  # in the export, and in no figure
# Columns that are neither ratings nor a metric.
_BOOKKEEPING = re.compile(
    r"unnamed(_0)?|id|index|no|row|n|count|votes|(n|num)_(votes|ratings|listeners)|rank|vote_\d+"
    r"|sd|std|stdev|se|sem|ci|ci_95|95_ci.*|lower|upper|min|max|median|mean|average|avg|sum|total"
    r"|age|gender|sex|date|time|timestamp|duration(_in_seconds)?|seconds|progress|finished|plays|replays"
    r"|order|position|trial|group|comments?|frames|answered_at|(rt|latency|elapsed)(_m?s)?"
    r"|\w+_(id|sd|std|ci|ci_95|count|time(_in)?(_m?s|_sec(ond)?s?)?)|(sd|std|ci)_\w+"
)
QUALITIES = (
    r"sig|bak|ovrl|noi|col|dis|loud|[a-z]mos|naturalness|quality|similarity|intelligibility|noisiness"
    r"|colou?ration|discontinuity|loudness|effort|prosody|expressiveness|fluency|pleasantness|clarity|nat|sim"
)
_ASKED_ABOUT = re.compile(rf"{QUALITIES}|mos|overall|rating|score|vote|grade|opinion|mushra|q|question")
_CIRCUMSTANCE = re.compile(
    r"speaker|spk|talker|lang(uage)?|emotion|style|noise|snr|session|block|batch|repeat|repetition|take|round|run"
)
_BESIDE_A_QUESTION = re.compile(r"\d+|mean|avg|average|speaker|audio|speech|sound|listening|signal")
UTTERANCE_ID = r"(?:utterance|utt|sentence|sent|item|u)[ _]?\d+"
_LISTENER_ID = r"(?:l|p|vp|listener|rater|subject|participant|judge|worker|annotator|user)[ _#-]*\d+|\S+@\S+"


def squashed(name: str) -> str:
    """`listener_id`, `listenerId` and `LISTENER ID` are one name."""
    return re.sub(r"[\s_-]+", "", name.lower())


TIERS = {
    role: [{squashed(name) + end for name in tier.split() for end in ("", "id", "name")} for tier in tiers]
    for role, tiers in _USUAL_NAMES.items()
}


def is_bookkeeping(heading: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch("_".join(words(heading))))


def speaks_of_ratings(heading: str) -> bool:
    """True for `naturalness` and for `vits_score`."""
    return any(map(_ASKED_ABOUT.fullmatch, words(heading)))


def names_a_question(heading: str) -> bool:
    """True for `naturalness`, but not for `vits_score`."""
    return speaks_of_ratings(heading) and all(
        _ASKED_ABOUT.fullmatch(word) or _BESIDE_A_QUESTION.fullmatch(word) for word in words(heading)
    )


def names_no_metric(heading: str) -> bool:
    """It names a question, and is not also a common name for a metric, as `similarity` is."""
    return names_a_question(heading) and not {"sim", "similarity", "score", "loudness"} & {*words(heading)}


def names_a_circumstance(heading: str) -> bool:
    """Something that a test varies and averages over, such as the speaker."""
    return any(map(_CIRCUMSTANCE.fullmatch, words(heading)))


def name_utterances(names: Sequence[str]) -> bool:
    return all(re.fullmatch(UTTERANCE_ID, name, re.IGNORECASE) for name in names)


def name_listeners(names: Sequence[str]) -> bool:
    return all(re.fullmatch(_LISTENER_ID, name, re.IGNORECASE) for name in names)
