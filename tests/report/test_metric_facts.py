import pytest

from earmark.report.ingest.metric_facts import higher_is_closer

# As VERSA's source and WARP-Q's manual define them.
HIGHER = """whisper_wer_equal espnet_cer_equal owsm_wer_equal speech_token_distance speech_bert speech_bleu
    normalized_warpq_score scoreq_nr utmos utmosv2 dns_overall dns_p808 plcmos singmos sheet_ssqa sir sar sdr
    ci_sdr si-snr se_ci_sdr torch_squim_stoi nisqa_noi_pred SIGMOS_OVRL spk_similarity f0corr PESQ visqol"""
LOWER = """whisper_wer_delete whisper_wer_insert espnet_cer_replace asr_match_error_rate warpq raw_warpq_score
    scoreq_ref fad_overall f0rmse MCD WER"""
NEITHER = "fad_r2 utmos_std mos_ci95 si_sdr_loss dissimilarity wer_words neg_mcd pam_length"


@pytest.mark.parametrize(("names", "higher"), [(HIGHER, True), (LOWER, False), (NEITHER, None)])
def test_the_direction_of_other_tools_metrics(names, higher):
    assert {name: higher_is_closer(name) for name in names.split()} == dict.fromkeys(names.split(), higher)
