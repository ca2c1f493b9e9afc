"""Soft labels, mention heads, annotation styles and training through the packed format."""

import json
from itertools import product
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from absa_models import AspectAnalyzer
from absa_models.checkpoints.loading import Checkpoint
from absa_models.models.batching import collate_features
from absa_train.corpora.records import make_record
from absa_train.training import distillation
from absa_train.training.packaging import find_public_encoder
from absa_train.training.state import LABELS_DIRECTORY, TrainingState
from absa_train.training.straight_through import PackedWeights

MENTION_HEADS = {"mentions": True, "category_count": 2, "style_count": 2}


@pytest.fixture
def reviews(labels):
    texts = [json.loads(line)["text"].replace(" but ", " and ") for line in labels.read_text().splitlines()]
    Path("reviews.txt").write_text("\n".join(texts))
    return texts


def test_compute_marginals_equals_enumeration():
    potentials = torch.randn(1, 4, 3, 3, generator=torch.Generator().manual_seed(0))
    expected = torch.zeros(4, 3, 3)
    for tags in product(range(3), repeat=3):
        steps = [*zip(range(3), (0, *tags), tags, strict=False)]
        for step in steps:
            expected[step] += sum(potentials[0][each] for each in steps).exp()
    actual = distillation.compute_marginals(potentials, torch.tensor([[True, True, True, False]]))
    torch.testing.assert_close(actual[0], expected / expected[0].sum())


def test_compute_soft_loss_is_minimal_at_teacher_outputs(build_model):
    model, processor = build_model("dhg", iterations=0, **MENTION_HEADS)
    batch = collate_features(
        processor.build_features([{"text": "great soup"}, {"text": "a"}]), processor.padding
    )
    teacher = {name: tensor.detach() for name, tensor in model(**batch).items()}

    def compute_gradients(noise):
        logits = teacher | {"category_probabilities": teacher["category_probabilities"].log()}
        leaves = {
            name: (each + noise * torch.randn_like(each)).requires_grad_() for name, each in logits.items()
        }
        student = leaves | {"category_probabilities": leaves["category_probabilities"].softmax(-1)}
        distillation.compute_soft_loss(student, teacher, batch["heads"] >= 0).backward()
        return [leaf.grad.abs().max().item() for leaf in leaves.values()]

    assert max(compute_gradients(0)) < 1e-5
    assert min(compute_gradients(1)) > 1e-4


def test_label_records_resumes_from_finished_shards(dhg_directory, reviews, monkeypatch):
    monkeypatch.setattr(distillation, "SHARD_TEXTS", 10)
    records, directory = [make_record(text) for text in reviews], Path("labels")
    processor = Checkpoint(dhg_directory).load_processor()
    expected = distillation.label_records(records, str(dhg_directory), processor, directory).to_list()
    first, _, last = sorted(directory.iterdir())
    modified_time = first.stat().st_mtime_ns
    last.unlink()
    assert distillation.label_records(records, str(dhg_directory), processor, directory).to_list() == expected
    assert (len(expected), first.stat().st_mtime_ns) == (30, modified_time)


@pytest.mark.slow
@pytest.mark.parametrize("model_type", ["dhg", "hig2cn"])
def test_student_learns_from_soft_labels(model_type, absa_train, recipes, get_trained_model, labels, reviews):
    options = [
        f"teacher={get_trained_model('dhg')}",
        "unlabelled=reviews.txt",
        f"caps={{{labels}: 1}}",
        "epochs=30",
    ]
    absa_train(recipes[model_type], *options, "output=student")
    printed = absa_train("evaluate", "student", labels, "--split", "dev", "--json", "--float32").out
    assert json.loads(printed)[str(labels)]["scores"]["f_all" if model_type == "dhg" else "accuracy"] >= 75
    assert not Path("student", LABELS_DIRECTORY).exists()


def test_finetune_adds_heads_and_keeps_trained_weights(absa_train, dhg_directory):
    overrides = ["limit=40", "epochs=1", "encoder_learning_rate=0", "graph_learning_rate=0"]
    absa_train(
        "finetune", dhg_directory, "written", "tuned", *overrides, "aspect_styles={written@app: other}"
    )
    before, after = (load_file(Path(each, "model.safetensors")) for each in (dhg_directory, "tuned"))
    torch.testing.assert_close({name: after[name] for name in before}, before, rtol=0, atol=0)
    analyzer = AspectAnalyzer.from_pretrained("tuned", fast=False)
    assert analyzer.config.mentions
    assert analyzer.processor.styles == ["default", "other"]
    assert len(analyzer.processor.categories) == len(after["category_head.bias"]) > 10


def test_new_model_has_no_opinion_heads_without_opinion_labels(absa_train, recipes):
    rows = [f"the soup {index} was great,soup,positive" for index in range(12)]
    Path("labels.csv").write_text("\n".join(["text,aspect,polarity", *rows]))
    absa_train(recipes["dhg"], "train=labels.csv", "epochs=1", "output=plain")
    config = Checkpoint("plain").config
    assert (config.opinions, config.mentions, config.category_count) == (False, False, 0)


def test_pack_reproduces_weights_that_run_was_trained_through(absa_train, recipes):
    absa_train(
        recipes["dhg"], "packed_proportion=0.75", "packed_bits=2", "frozen_embeddings=true", "frozen_layers=1"
    )
    absa_train("pack", "runs/dhg", "packed/tiny")
    run, model = Path("runs/dhg"), Checkpoint("runs/dhg").load_model()
    for module in (model.encoder.embeddings, model.encoder.encoder.layer[0]):
        module.requires_grad_(False)
    weights = PackedWeights(model, find_public_encoder(TrainingState.read(run).settings), 2, run)
    packed = Checkpoint("packed/tiny").load_model().state_dict()
    full = {name: parameter.detach().clone() for name, parameter in weights.parameters.items()}
    assert len(full) == 6
    with weights.substitute():
        for name, parameter in weights.parameters.items():
            torch.testing.assert_close(parameter.data, packed[name], rtol=0, atol=1e-6)
            assert not parameter.equal(full[name])
    torch.testing.assert_close(weights.parameters, full, rtol=0, atol=0)
