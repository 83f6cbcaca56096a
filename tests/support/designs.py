"""Settings that use every kind of value, for the audio of `corpus()`."""

RICH = {
    "reference": "reference",
    "max_trials": 12,
    "match_loudness": False,
    "groups": {"alpha": "001", "beta": "No"},
    "language": "pt-BR",
    "questions": [
        {"name": "natural", "text": "Natural: or <b>not</b>?"},
        {"name": "1_2", "text": "1.10", "low": -1, "high": 1, "step": 0.5, "labels": ["No", "null", "好"]},
    ],
    "instructions": '# Listen\n\n  "Closely" & </textarea>  \n- twice',
    "thanks": "شكرا",
    "before": [
        {"name": "age", "text": "Your age?\nIn years.", "numeric": True, "optional": True},
        {"name": "native", "text": "Native?", "options": ["Yes", "No", "a, b"]},
    ],
    "after": [{"name": "remarks", "text": "Remarks #1"}],
    "comments": True,
    "texts": {"utt0": "Hello, “world”: hi", "utt1": "~"},
    "messages": {"Continue": "Weiter: los", "Play": "Off"},
    "gold_clips": [{"system": "alpha", "utterance": "utt0", "answer": "1", "tolerance": 0}],
    "trapping_clips": [{"system": ["beta"], "utterance": "utt0", "answer": "2"}],
    "target_listeners": 40,
    "kept_parameters": [],
    "completion_code": "00123",
    "completion_url": "https://example.org/done?cc={code}&a=b#end",
}
TEXTS = {f"utt{number}": f"Sentence number {number}, spoken." for number in range(3)}
