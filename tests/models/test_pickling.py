import json
import pickle

import pytest

from absa_models.models import Hig2cnProcessor

RECORDS = [{"text": "The [MASK] soup was unheard-of zzyzx 😀.", "aspects": [{"start": 11, "end": 15}]}]


@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_pickled_processor_is_unchanged_by_use_and_builds_the_same_features(build_model, model_type):
    _, processor = build_model(model_type)
    pickled = pickle.dumps(processor)
    expected = processor.build_features(RECORDS)
    assert pickle.dumps(processor) == pickled
    assert pickle.loads(pickled).build_features(RECORDS) == expected


def test_pickled_processor_keeps_an_included_cloze_model(build_model):
    _, processor = build_model("hig2cn")
    processor.include_auxiliary_models()
    expected = processor.build_features(RECORDS)
    processor.cloze.runner = lambda features: features  # not picklable, like an ONNX session
    assert pickle.loads(pickle.dumps(processor)).build_features(RECORDS) == expected


def test_save_pretrained_copies_a_local_cloze_model_and_leaves_the_processor_unchanged(build_model, tmp_path):
    _, processor = build_model("hig2cn")
    settings = processor.to_dict()
    processor.save_pretrained(tmp_path)
    assert processor.to_dict() == settings
    assert json.loads((tmp_path / "processor_config.json").read_bytes())["cloze_model"] is None
    assert Hig2cnProcessor.from_pretrained(tmp_path).build_features(RECORDS) == processor.build_features(
        RECORDS
    )


def test_pickled_processor_omits_the_hub_token(hig2cn_directory):
    processor = Hig2cnProcessor.from_pretrained(hig2cn_directory, token="hf_placeholder")
    assert b"hf_placeholder" not in pickle.dumps(processor)
    assert processor.hub_options["token"] == "hf_placeholder"
