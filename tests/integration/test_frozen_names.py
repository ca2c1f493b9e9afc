"""Every name that the docs of version 0.1.0 showed. Names may be added, but none of these may go.

The stored formats have their own tests, on the files in ``tests/fixtures/format-1``.
"""

import csv
import inspect
import json
import pkgutil
import re
import tomllib
from contextlib import suppress
from dataclasses import fields, is_dataclass

import httpx2
import pytest

from absa_models.checkpoints import METRIC_TITLES, list_bundled_models

from ..support.hub_environment import ROOT, TEXT, TINY

# Each importable name, with the parameters that it accepts by keyword.
CALLABLES = {
    "absa_models:Analysis.from_dict": "",
    "absa_models:Analysis.to_dict": "",
    "absa_models:AspectAnalyzer.from_pretrained": "name device fast threads",
    "absa_models:AspectAnalyzer.__call__": "text",
    "absa_models:AspectAnalyzer.pipe": "texts",
    "absa_models:AspectAnalyzer.explain": "text",
    "absa_models:AspectAnalyzer.speed_up": "",
    "absa_models:TargetClassifier.from_pretrained": "name device fast threads",
    "absa_models:TargetClassifier.__call__": "text targets domain",
    "absa_models:TargetClassifier.pipe": "pairs domain",
    "absa_models:TargetClassifier.explain": "text target domain",
    "absa_models:TargetClassifier.speed_up": "",
    "absa_models:ClozeTest.from_pretrained": "",
    "absa_models:ClozeTest.__call__": "text target domain k constrained",
    "absa_models:DhgForAspectSentiment.from_encoder": "name",
    "absa_models:DhgForAspectSentiment.push_to_hub": "repo_id processor",
    "absa_models:Hig2cnForTargetSentiment.from_encoder": "name",
    "absa_models:Hig2cnForTargetSentiment.push_to_hub": "repo_id processor",
    "absa_models:DhgProcessor.postprocess": "inputs outputs",
    "absa_models:DhgProcessor.push_to_hub": "repo_id",
    "absa_models:Hig2cnProcessor.__call__": "text targets domain",
    "absa_models:Hig2cnProcessor.postprocess": "inputs outputs",
    "absa_models:Span": "term start end",
    "absa_models:Aspect": "term start end polarity scores confidence opinions attributes",
    "absa_models:Analysis": "text aspects",
    "absa_models:draw": "explanation height",
    "absa_models.exporting:export": "name folder",
    "absa_models.publishing:publish": "name repo_id",
    "absa_models.reviews:analyze_file": "source output analyzer progress",
    "absa_models.reviews:analyze_reviews": "source text_column",
    "absa_models.reviews:inspect_table": "",
    "absa_models.reviews:read_results": "",
    "absa_models.reviews:read_table": "source sheet max_rows max_bytes",
    "absa_models.reviews:RayAnalyzer": "load address workers",
    "absa_models.reviews:RayAnalyzer.__enter__": "",
    "absa_models.reviews.report:build_report": (
        "records themes date_column group_column rating_column date_order title"
    ),
    "absa_models.reviews.report:write_themes": "themes path",
    "absa_train.corpora:read": "",
    "absa_train.corpora:load": "",
    "absa_train.corpora:training_pool": "names held_out",
    "absa_train.rewrites:training_rewrites": "records",
    "absa_train.rewrites:rewrite_scores": "records",
}
FIELDS = {
    "absa_models:DhgConfig": """hidden_size dropout temperature format_version encoder_config steps iterations
        edges pmi_pairs window average_neighbours link_threshold link_priors mu schedule_epochs teacher_keep
        sentiment_weight opinions word_vectors""",
    "absa_models:Hig2cnConfig": """hidden_size dropout temperature format_version encoder_config layers
        syntax_weight attribute_weight target_gate_weight residual neutral_shift variant""",
    "absa_train.recipe:Recipe": """model encoder revision start after vectors general_vectors parser config
        processor train dev held_out caps polarity_only rewrites teacher unlabelled domain_dropout fast_cloze
        limit score_test epochs batch_size gradient_accumulation encoder_learning_rate graph_learning_rate
        warmup decay weight_decay frozen_embeddings frozen_layers mixed_precision seed output save_every
        log_with""",
}
FLAGS = {
    "absa": "--version analyze report export publish",
    "absa analyze": """--text --json -o --output --text-column --sheet --model --device --ray --ray-address
        --workers""",
    "absa report": """-o --output --title --themes --date-column --group-column --rating-column --date-order
        dmy mdy ymd --text-column --sheet --model --device""",
    "absa export": "--revision",
    "absa publish": "--space --public",
    "absa-demo": "--host --port --open ABSA_DHG_MODEL ABSA_HIG2CN_MODEL",
    "absa-train": "finetune evaluate reproduce pack parser",
    "absa-train evaluate": "--split --errors --coverage --cases --rewrites --float32 --device --json --save",
    "absa-train reproduce": """hig2cn hig2cn-ablations hig2cn-attributes hig2cn-layers dhg dhg-ablations
        --short --sets --rows --seeds -o --output --discard-weights --report --csv""",
    "absa-train pack": "--bits",
}
ENDPOINTS = {
    "/analyze": "text model",
    "/classify": "text targets domain model",
    "/explain": "text target domain dhg hig2cn",
    "/cloze": "text target domain k model",
    "/analyze_file": "file text_column model",
    "/models": "",
}
RECIPES = """dhg-small dhg-base hig2cn-base dhg-permissive hig2cn-pooled corpus-check finetune papers/dhg
    papers/dhg-short papers/hig2cn papers/hig2cn-short"""
BENCHMARKS = """laptop14 rest14 rest15 rest16 hotels15 mams dmaste/electronics dmaste/home dmaste/fashion
    dmaste/beauty oats/food oats/coursera oats/hotels acos tsa_md device service tv tshirt shoes clothing
    aste/14lap aste/14res asgcn/laptop14 asgcn/rest14 asgcn/rest15 imn/lap14 imn/res14 imn/res15"""
# Names that only a long run or another machine exercises are looked up in the source.
SOURCE_WORDS = {
    "train/**/*.py": """ABSA_DATA_DIR ABSA_DATA_URL HF_HUB_OFFLINE extends loss dev_score predictions.jsonl
        missed spurious reverse_target reverse_others add_opposites all_right all_right_reversed
        marks_aspects marks_opinions ordinal conflict mixed no_dhg lap14 res14 res15""",
    "benchmarks/files.py": "--rows --only overhead formats",
    "benchmarks/fine_tuning.py": "--corpus --seed",
    "Makefile": "demo test benchmark PYTHON",
}
PATHS = """app.py train/__main__.py assets/sample_reviews.csv benchmarks/demo.py benchmarks/report.py
    absa_models/pretrained/dhg-small absa_models/pretrained/dhg-base absa_models/pretrained/hig2cn-base"""
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def assert_includes(actual, expected):
    assert set(expected.split()) - set(actual) == set()


@pytest.mark.parametrize("name", CALLABLES)
def test_callable_keeps_its_parameters(name):
    assert_includes(inspect.signature(pkgutil.resolve_name(name)).parameters, CALLABLES[name])


@pytest.mark.parametrize("name", FIELDS)
def test_settings_keep_their_keys(name):
    schema = pkgutil.resolve_name(name)
    keys = [field.name for field in fields(schema)] if is_dataclass(schema) else schema.model_fields
    assert_includes(keys, FIELDS[name])


def test_models_keep_their_settings():
    from absa_models import DhgConfig, DhgProcessor, Hig2cnConfig, Hig2cnProcessor

    assert_includes(DhgProcessor.settings, "lowercase pretokenized")
    assert_includes(Hig2cnProcessor.settings, "lowercase attributes mark_target cloze_model cloze_revision")
    assert [DhgConfig(edges=edges).edges for edges in ("syntax", "pmi")] == ["syntax", "pmi"]
    ablations = ["attribute", "syntax", "semantics", "hig2cn", "context_gating", "target_gating"]
    variants = ["full", "bert_spc", *(f"no_{part}" for part in ablations)]
    assert [Hig2cnConfig(variant=variant).variant for variant in variants] == variants


@pytest.mark.parametrize("command", FLAGS)
def test_command_keeps_its_flags(command, capsys):
    program, *arguments = command.split()
    with suppress(SystemExit):
        pkgutil.resolve_name(PROJECT["scripts"][program])([*arguments, "--help"])
    unwrapped = re.sub(r"-\n +", "-", capsys.readouterr().out)
    assert_includes(re.findall(r"[\w-]+", unwrapped), FLAGS[command])


def test_named_resources_exist():
    assert_includes(list_bundled_models(), "dhg-small dhg-base hig2cn-base")
    assert_includes(pkgutil.resolve_name("absa_train.corpora:BENCHMARKS"), BENCHMARKS)
    assert_includes(PROJECT["optional-dependencies"], "app train ray dev")
    assert_includes(METRIC_TITLES, "f_all f_a acc_s f_s triplet_f1 accuracy macro_f1 calibration_error")
    paths = [*PATHS.split(), *(f"train/recipes/{name}.yaml" for name in RECIPES.split())]
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("pattern", SOURCE_WORDS)
def test_source_keeps_its_words(pattern):
    source = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob(pattern))
    assert [word for word in SOURCE_WORDS[pattern].split() if word not in source] == []


def test_integrations_keep_their_names():
    import spacy
    from transformers.pipelines import get_supported_tasks

    import absa_models.spacy_component  # noqa: F401

    assert_includes(get_supported_tasks(), "aspect-sentiment target-sentiment")
    nlp = spacy.blank("en")
    config = {"model": str(TINY / "dhg"), "device": "cpu", "fast": False, "targets": None, "domain": None}
    nlp.add_pipe("absa", config=config)
    doc = nlp(TEXT)
    assert [span.text for span in doc.spans["aspects"]] == [aspect.term for aspect in doc._.aspects] != []


def test_analyzers_keep_their_attributes_and_json_keys():
    from absa_models import AspectAnalyzer, TargetClassifier

    options = {"fast": False, "revision": None, "token": None, "cache_dir": None, "local_files_only": True}
    analyzer = AspectAnalyzer.from_pretrained(TINY / "dhg", **options)
    assert_includes(dir(analyzer), "model processor")
    aspect = analyzer(TEXT).to_dict()["aspects"][0]
    assert_includes(aspect, "term start end polarity confidence scores opinions attributes")
    assert_includes(aspect["scores"], "positive negative neutral")
    explanation = analyzer.explain(TEXT)
    assert_includes(explanation, "text aspects graphs threshold")
    assert_includes(graph := explanation["graphs"][0], "start end words syntax position iterations")
    assert_includes(graph["iterations"][0][0], "word polarity probability status")

    classifier = TargetClassifier.from_pretrained(TINY / "hig2cn", **options)
    assert_includes(dir(classifier), "model processor cloze")
    explanation = classifier.explain(TEXT, "food")
    assert_includes(explanation, "text aspects graphs alpha beta")
    assert_includes(
        graph := explanation["graphs"][0],
        """start end words target attributes syntax attention attribute_receivers position_weights word_gates
        attribute_gates""",
    )
    assert_includes(graph["attributes"][0], "word probability")


def test_results_files_keep_their_keys_and_columns(analyzer, tmp_path):
    from absa_models.reviews import analyze_file, inspect_table

    source = TINY / "results/reviews.jsonl"
    assert_includes(dir(inspect_table(source)), "candidates columns")
    for name in ("results.jsonl", "results.csv"):
        assert_includes(dir(analyze_file(source, tmp_path / name, analyzer)), "analysed empty refused")
    record = json.loads((tmp_path / "results.jsonl").read_bytes().splitlines()[0])
    assert_includes(record, "format_version row status reason text aspects columns")
    assert record["status"] == "analysed"
    assert_includes(
        next(csv.reader((tmp_path / "results.csv").read_text(encoding="utf-8-sig").splitlines())),
        """row status reason text term polarity confidence opinions start end opinion_offsets score_positive
        score_negative score_neutral format_version""",
    )


@pytest.mark.network
def test_report_keeps_its_attributes_and_themes_columns(tmp_path):
    from absa_models.reviews.report import build_report, write_themes

    report = build_report(TINY / "results/results.jsonl")
    assert_includes(dir(report), "html themes notes")
    assert '<meta name="generator" content="absa-models">' in report.html
    write_themes(report.themes, tmp_path / "themes.csv", draft=True)
    header = next(csv.reader((tmp_path / "themes.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert_includes(header, "theme terms headline format_version checksum")


@pytest.mark.slow
def test_demo_keeps_its_endpoints(demo_url):
    endpoints = httpx2.get(f"{demo_url}/gradio_api/info", timeout=60).json()["named_endpoints"]
    for name, expected in ENDPOINTS.items():
        parameters = [parameter["parameter_name"] for parameter in endpoints[name]["parameters"]]
        assert parameters[: len(expected.split())] == expected.split()
