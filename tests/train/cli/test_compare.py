import json

from absa_train import corpora


def test_compare_scores_texts_that_neither_model_was_trained_on(
    absa_train, get_trained_model, dhg_directory, labels
):
    arguments = ["compare", dhg_directory, get_trained_model("dhg"), labels, "--float32"]
    result = json.loads(absa_train(*arguments, "--json").out)[str(labels)]
    assert result["texts"] == len(corpora.load(labels, "dev"))
    assert 0 < result["metrics"]["f_all"]["low"] <= result["metrics"]["f_all"]["difference"]
    printed = absa_train(*arguments, "--examples", 1)
    assert printed.out.count("Better: ") == 1
    assert f"{len(corpora.load(labels, 'train'))} texts that a model was trained on" in printed.err


def test_compare_rejects_different_model_types(run_expecting_error, dhg_directory, hig2cn_directory, labels):
    assert "same type, got dhg and hig2cn" in run_expecting_error(
        "compare", dhg_directory, hig2cn_directory, labels
    )
