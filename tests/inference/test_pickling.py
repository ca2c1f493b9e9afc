"""Analyzers pickle, so that libraries can cache their results and send them to other processes."""

import pickle
import shutil

import pytest
from datasets import Dataset, load_from_disk
from datasets.fingerprint import Hasher

from absa_models import AspectAnalyzer, TargetClassifier
from absa_models.runtime import OnnxRunner

pytestmark = pytest.mark.slow

TEXT = "The soup was great but the battery life is awful."


@pytest.mark.parametrize("fast", [True, False])
def test_unpickled_analyzer_needs_no_checkpoint_directory(dhg_directory, tmp_path, fast):
    directory = shutil.copytree(dhg_directory, tmp_path / "model")
    analyzer = AspectAnalyzer.from_pretrained(directory, fast=fast)
    analyzer.language = None
    pickled = pickle.dumps(analyzer)
    shutil.rmtree(directory)
    restored = pickle.loads(pickled)
    assert restored.explain(TEXT) == analyzer.explain(TEXT)
    assert (isinstance(restored.runner, OnnxRunner), restored.language) == (fast, None)


@pytest.mark.parametrize("fast", [True, False])
def test_unpickled_classifier_gives_same_results(hig2cn_directory, fast):
    classifier = TargetClassifier.from_pretrained(hig2cn_directory, fast=fast)
    expected = classifier.explain(TEXT, "soup"), classifier.cloze(TEXT, "soup")
    restored = pickle.loads(pickle.dumps(classifier))
    assert (restored.explain(TEXT, "soup"), restored.cloze(TEXT, "soup")) == expected
    assert isinstance(restored.processor.cloze.runner, OnnxRunner) == fast


@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_pickle_omits_hub_token(request, model_type):
    analyzer_class = AspectAnalyzer if model_type == "dhg" else TargetClassifier
    analyzer = analyzer_class.from_pretrained(
        request.getfixturevalue(f"{model_type}_directory"), token="hf_dummy"
    )
    assert b"hf_dummy" not in pickle.dumps(analyzer)


@pytest.mark.parametrize("fast", [True, False])
def test_datasets_hash_depends_on_weights_but_not_on_use(dhg_directory, fast):
    used, unused = (AspectAnalyzer.from_pretrained(dhg_directory, fast=fast) for _ in range(2))
    used(TEXT)
    assert Hasher.hash(used) == Hasher.hash(unused)
    used.model.polarity[-1].bias.data += 1
    assert Hasher.hash(used) != Hasher.hash(unused)


def test_datasets_map_runs_in_processes_and_reuses_cache(dhg_directory, tmp_path):
    texts = [TEXT, "Fine menu", "Awful staff and great pool", ""]
    Dataset.from_dict({"text": texts}).save_to_disk(tmp_path)

    def map_dataset():
        analyzer = AspectAnalyzer.from_pretrained(dhg_directory)
        return load_from_disk(tmp_path).map(
            lambda batch: {"count": [len(each.mentions) for each in analyzer.pipe(batch["text"])]},
            batched=True,
            num_proc=2,
        )

    first, second = map_dataset(), map_dataset()
    assert list(first["count"]) == [
        len(each.mentions) for each in AspectAnalyzer.from_pretrained(dhg_directory).pipe(texts)
    ]
    assert first.cache_files == second.cache_files != []


def test_bundled_model_pickles_by_name(bundled_analyzer):
    analyzer = AspectAnalyzer.from_pretrained()
    pickled = pickle.dumps(analyzer)
    assert len(pickled) < 10_000_000
    assert pickle.loads(pickled)(TEXT) == bundled_analyzer(TEXT)
