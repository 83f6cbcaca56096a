from earmark.cli.score_output import summary_lines
from earmark.metrics import Score
from earmark.metrics.summary import mean_score
from earmark.metrics.table import score_row


def rows_with(**values):
    columns = ["system", "utterance", "si_sdr", "signature", "note"]
    return [score_row(system, "u", {"si_sdr": Score(value)}, columns) for system, value in values.items()]


def test_a_metric_has_one_number_of_decimals_and_no_negative_zero():
    lines = summary_lines(rows_with(a=-0.0001, b=1.5, c=12.25))
    means = [line.split()[-1] for line in lines if line[:2] in {"a ", "b ", "c "}]
    assert means == ["0.00", "1.50", "12.25"]
    assert str(rows_with(a=-1e-9)[0]["si_sdr"]) == "0.0"


def test_scores_that_do_not_vary_claim_no_interval():
    assert mean_score(rows_with(a=0.0, b=0.0), "si_sdr").text(2) == "0.00"
