"""The Auto classes and `transformers.pipeline`, with the package installed."""

import json
from functools import cache
from itertools import count, islice

import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoProcessor, pipeline
from transformers.pipelines.pt_utils import KeyDataset

from absa_models import AspectAnalyzer, TargetClassifier

from ...support.hub_environment import (
    BUNDLED_NAMES,
    LABELED_SPANS,
    TEXT,
    TINY,
    assert_same_analysis,
    get_labeled_spans,
    read_expected_analysis,
)

TASKS = {"dhg": "aspect-sentiment", "hig2cn": "target-sentiment"}
OPTIONS = {"dhg": {}, "hig2cn": {"targets": ["service", "food"]}}
pytestmark = pytest.mark.slow
for_each_model_type = pytest.mark.parametrize("model_type", TASKS)


@cache
def load_pipeline(model_type):
    return pipeline(TASKS[model_type], model=TINY / model_type)


@for_each_model_type
def test_published_model_needs_no_trust_flag(user, model_type):
    name = f"team/trusted-{model_type}"
    assert user.absa("publish", BUNDLED_NAMES[model_type], name).output
    code = f"""
import json, absa_models.models
from transformers import AutoConfig, AutoModel, AutoProcessor, pipeline
for auto in AutoConfig, AutoModel, AutoProcessor:
    assert type(auto.from_pretrained({name!r})).__module__.startswith("absa_models.")
task = {TASKS[model_type]!r}
pipes = pipeline(task, model={name!r}), pipeline(task, model_kwargs=dict(cache_dir="cache"))
print(json.dumps([pipe({TEXT!r}, **{OPTIONS[model_type]}) for pipe in pipes]))
"""
    for result in user.python(code).json:
        assert_same_analysis(result, read_expected_analysis(model_type), tolerance=1e-3)


@pytest.mark.parametrize("line", ["from absa_models import AspectAnalyzer", "import absa_models.pipelines"])
def test_other_imports_register_tasks(user, line):
    code = f"{line}\nfrom transformers.pipelines import get_supported_tasks\nprint(get_supported_tasks())"
    output = user.python(code).output
    assert all(task in output for task in TASKS.values())


@for_each_model_type
def test_pipeline_output_shape_follows_input(model_type):
    pipe, options = load_pipeline(model_type), OPTIONS[model_type]
    one = pipe(TEXT, **options)
    assert_same_analysis(one, read_expected_analysis(model_type))
    assert json.loads(json.dumps(one)) == one
    assert pipe({"text": TEXT} | options) == one
    assert pipe([TEXT], **options) == pipe((TEXT,), batch_size=8, **options) == [one]
    assert pipe([], **options) == []
    data = Dataset.from_dict({"text": [TEXT, TEXT], "stars": [1, 2]})
    for many in (data, data["text"], KeyDataset(data, "text"), islice((TEXT for _ in count()), 2)):
        assert [get_labeled_spans(each) for each in pipe(many, **options)] == [LABELED_SPANS] * 2


def test_pipeline_reads_endless_input_lazily():
    assert get_labeled_spans(next(load_pipeline("dhg")(TEXT for _ in count()))) == LABELED_SPANS


@cache
def load_analyzer():
    return AspectAnalyzer.from_pretrained(TINY / "dhg")


@given(
    st.lists(st.sampled_from([TEXT, "", " ", "The soup was cold. " * 40]) | st.text(max_size=30), max_size=4)
)
def test_pipeline_equals_analyzer(texts):
    assert load_pipeline("dhg")(texts) == [analysis.to_dict() for analysis in load_analyzer().pipe(texts)]


def test_pipeline_rows_override_targets_and_domain():
    classifier = TargetClassifier.from_pretrained(TINY / "hig2cn", fast=False)
    pipe = pipeline("target-sentiment", model=TINY / "hig2cn", targets=["food"], domain="soup", fast=False)
    rows = [
        TEXT,
        {"text": TEXT, "targets": [[6, 13]]},
        {"text": TEXT, "domain": None},
        {"text": "", "targets": []},
    ]
    calls = [(TEXT, ["food"], "soup"), (TEXT, ["service"], "soup"), (TEXT, ["food"], None), ("", [], None)]
    for result, (text, targets, domain) in zip(pipe(rows), calls, strict=True):
        assert_same_analysis(result, classifier(text, targets, domain=domain).to_dict(), tolerance=1e-7)


@pytest.mark.parametrize(
    ("model_type", "inputs", "options", "error", "message"),
    [
        ("dhg", None, {}, TypeError, "must be a string"),
        ("dhg", b"soup", {}, TypeError, "not bytes"),
        ("dhg", [TEXT, 3], {}, TypeError, "not int"),
        ("dhg", {"review": TEXT}, {}, ValueError, "key 'text'"),
        ("dhg", TEXT, {"targets": ["food"]}, TypeError, "no option 'targets'"),
        ("hig2cn", TEXT, {}, ValueError, "Name the targets"),
        ("hig2cn", TEXT, {"targets": ["wine"]}, ValueError, "'wine' is not in the text"),
    ],
)
def test_pipeline_rejects_invalid_input(model_type, inputs, options, error, message):
    with pytest.raises(error, match=message):
        load_pipeline(model_type)(inputs, **options)


def test_pipeline_with_wrong_task_names_correct_one():
    with pytest.raises(ValueError, match="'target-sentiment' with a hig2cn model"):
        pipeline("aspect-sentiment", model=TINY / "hig2cn")


@pytest.mark.parametrize(
    "processor", [lambda: None, lambda: TINY / "dhg", lambda: AutoProcessor.from_pretrained(TINY / "dhg")]
)
def test_pipeline_accepts_loaded_parts(processor):
    model = AutoModel.from_pretrained(TINY / "dhg")
    pipe = pipeline(
        "aspect-sentiment", model=model, processor=processor(), device="cpu", local_files_only=True
    )
    assert get_labeled_spans(pipe(TEXT)) == LABELED_SPANS


@for_each_model_type
def test_saved_pipeline_loads_again(tmp_path, model_type):
    load_pipeline(model_type).save_pretrained(tmp_path)
    assert_same_analysis(
        pipeline(TASKS[model_type], model=tmp_path)(TEXT, **OPTIONS[model_type]),
        read_expected_analysis(model_type),
    )
