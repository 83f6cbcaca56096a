"""Preference: two systems say the same utterance, and the listener picks one, or neither."""

from earmark.methods.analysing.paired import PairedDesign, PairedMethod


class Preference(PairedMethod[PairedDesign]):
    name = "preference"
    title = "Preference"
    summary = "Listeners hear two systems and pick the more natural."
    design = PairedDesign
    telling_columns = ("system_a",)
    usual_question = "Which sounds more natural?"
    usual_instructions = (
        "You will hear two versions of a sentence, A and B. Listen to both to the end, then choose one. "
        "Choose Equal if you would pick neither over the other."
    )


METHOD = Preference()
