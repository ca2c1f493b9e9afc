"""HIG2CN against plain loops over the paper's equations, and its graph against Figure 3."""

import math

import pytest
import torch
from torch.testing import assert_close

from absa_models.models import Hig2cnConfig
from absa_models.models.batching import collate_features
from absa_models.models.configuration_hig2cn import VARIANTS
from absa_models.models.modeling_hig2cn import (
    CoGate,
    NonLocalAttention,
    build_information_graph,
    build_syntax_graph,
    compute_position_weights,
)
from absa_models.models.processing_hig2cn import build_target_record

# Figure 3, whose nodes are x1 x2 x3 t1 t2 x4 x5, and then the attributes a1 a2.
HEADS = [3, 2, 2, 3, 3, 3, 4]
IS_TARGET = torch.tensor([[0, 0, 0, 1, 1, 0, 0]]).bool()
SYNTAX = [
    [1, 0, 0, 1, 0, 0, 0],
    [0, 1, 1, 0, 0, 0, 0],
    [0, 1, 1, 0, 0, 0, 0],
    [1, 0, 0, 1, 1, 1, 0],
    [0, 0, 0, 1, 1, 0, 1],
    [0, 0, 0, 1, 0, 1, 0],
    [0, 0, 0, 0, 1, 0, 1],
]
ATTENTION = [
    [0.25, 0.06, 0.09, 0.06, 0.33, 0.08, 0.13],
    [0.08, 0.38, 0.30, 0.05, 0.04, 0.06, 0.09],
    [0.21, 0.17, 0.16, 0.07, 0.32, 0.05, 0.02],
    [0.13, 0.06, 0.11, 0.24, 0.19, 0.21, 0.06],
    [0.29, 0.05, 0.04, 0.13, 0.23, 0.06, 0.20],
    [0.10, 0.02, 0.37, 0.31, 0.07, 0.11, 0.02],
    [0.03, 0.02, 0.34, 0.14, 0.25, 0.02, 0.20],
]
HIG = [
    [0.63, 0.03, 0.05, 0.53, 0.17, 0.04, 0.07, 0.5, 0.5],
    [0.04, 0.69, 0.65, 0.03, 0.02, 0.03, 0.05, 0.0, 0.0],
    [0.11, 0.59, 0.58, 0.04, 0.16, 0.03, 0.01, 0.0, 0.0],
    [0.57, 0.03, 0.06, 0.62, 0.60, 0.61, 0.03, 0.5, 0.5],
    [0.15, 0.03, 0.02, 0.57, 0.62, 0.03, 0.60, 0.5, 0.5],
    [0.05, 0.01, 0.19, 0.66, 0.04, 0.56, 0.01, 0.5, 0.5],
    [0.02, 0.01, 0.17, 0.07, 0.63, 0.01, 0.60, 0.5, 0.5],
]

RECORDS = [
    {
        "text": "The battery life was great, but the touchpads were awful.",
        "domain": "laptop",
        "aspects": [
            {"start": 4, "end": 16, "polarity": "positive"},
            {"start": 36, "end": 45, "polarity": "negative"},
        ],
    },
    {"text": "Soup is fine", "aspects": [{"start": 0, "end": 4, "polarity": "neutral"}]},
]


def mean(vectors):
    return sum(vectors) / len(vectors)


def attend(layer, words):
    """Equations 2 and 3."""
    m_q, m_k, m_v = (matrix.T for matrix in layer.matrices.weight.chunk(3))
    rows = []
    for h_i in words:
        odds = [math.exp((h_i @ m_q) @ (h_j @ m_k) / math.sqrt(len(h_i))) for h_j in words]
        rows.append([each / sum(odds) for each in odds])
    return [sum(a * (h_j @ m_v) for a, h_j in zip(row, words, strict=True)) for row in rows], rows


def compute_co_gate(layer, h, r_t, r_tc, target_weight):
    """Equation 6."""
    total = 0
    for name, summary, weight in [("target", r_t, target_weight), ("context", r_tc, 1 - target_weight)]:
        if weight:
            total += weight * (layer.gates[name].weight @ torch.cat([h, summary]) + layer.gates[name].bias)
    return torch.sigmoid(total)


def compute_hig_row(i, heads, target, attention, attributes, alpha, beta):
    """Equation 5 and the four rules after it."""

    def joined(j):
        return i == j or heads[i] == j or heads[j] == i or (i in target and j in target)

    between_words = [alpha * joined(j) + (1 - alpha) * attention[i][j] for j in range(len(heads))]
    return between_words + [beta * (i in target or any(map(joined, target)))] * attributes


def classify(model, feature):
    """Equations 1 to 11 for one target, and section 6.4's ablations. Returns logits and the gates."""
    config, variant, heads = model.config, model.config.variant, feature["heads"]
    pair = {name: torch.tensor([feature[name]]) for name in ("input_ids", "token_type_ids")}
    pieces = model.encoder(**pair).last_hidden_state[0]
    if variant == "bert_spc":
        return model.classifier(pieces[0]), []
    alpha = 0 if variant == "no_syntax" else 1 if variant == "no_semantics" else config.syntax_weight
    weight = {"no_context_gating": 1, "no_target_gating": 0}.get(variant, config.target_gate_weight)
    target = [i for i, inside in enumerate(feature["target_mask"]) if inside]

    h_cls = model.project(pieces[0])
    encoded = [model.project(mean(pieces[start:end])) for start, end in feature["word_pieces"]]
    words, attention = attend(model.attention, encoded)
    if config.residual:
        words = [h + before for h, before in zip(words, encoded, strict=True)]
    r_t = mean([words[i] for i in target])
    table = model.encoder.embeddings.word_embeddings.weight
    attributes = [
        model.project_attribute(model.attribute_norm(mean([table[piece] for piece in ids if piece >= 0])))
        for ids in feature["attribute_ids"]
        if variant != "no_attribute" and ids[0] >= 0
    ]

    gates = []
    for layer in model.convolutions:
        sent = [*words, *attributes]
        if variant != "no_hig2cn":
            g = [compute_co_gate(model.co_gate, h, r_t, h_cls, weight) for h in sent]
            gates.append([each.mean().item() for each in g])
            for j, h in enumerate(sent):
                if j < len(words):
                    sent[j] = g[j] * h * (1 - min(abs(j - t) for t in target) / (len(words) + 1))
                else:
                    sent[j] = g[j] * (model.attribute_matrix.weight @ h)
        for i in range(len(words)):
            row = compute_hig_row(
                i, heads, target, attention, len(attributes), alpha, config.attribute_weight
            )
            total = sum(a * (layer.weight @ h) / (sum(row) + 1) for a, h in zip(row, sent, strict=True))
            words[i] = torch.relu(total + layer.bias)
    return model.classifier(torch.cat([mean([words[i] for i in target]), h_cls])), gates


def test_information_graph_matches_figure_3():
    syntax = build_syntax_graph(torch.tensor([HEADS]), IS_TARGET)
    assert syntax[0].int().tolist() == SYNTAX
    both = torch.ones(1, 2, dtype=torch.bool)
    graph = build_information_graph(syntax, torch.tensor([ATTENTION]), IS_TARGET, both, alpha=0.5, beta=0.5)
    assert_close(graph[0], torch.tensor(HIG), atol=0.0051, rtol=0)  # the figure rounds to two places


def test_syntax_graph_connects_all_target_words():
    heads = torch.tensor([[3, 2, 2, 3, 4, 3, 4]])
    assert build_syntax_graph(heads, IS_TARGET)[0].int().tolist() == SYNTAX


def test_position_weights_fall_with_the_distance_to_the_nearest_target_word():
    is_target, is_word = torch.nn.functional.pad(IS_TARGET, (0, 2)), torch.arange(9)[None] < 7
    assert compute_position_weights(is_target, is_word)[0, :7].tolist() == [
        n / 8 for n in (5, 6, 7, 8, 8, 7, 6)
    ]


@torch.no_grad()
def test_attention_follows_equations_2_and_3():
    torch.manual_seed(0)
    layer, words = NonLocalAttention(6), 2 * torch.randn(1, 7, 6)
    states, matrix = layer(words, torch.arange(7)[None] < 5)
    expected_states, expected_matrix = attend(layer, words[0, :5])
    assert_close(states[0, :5], torch.stack(expected_states))
    assert_close(matrix[0, :5], torch.tensor([[*row, 0, 0] for row in expected_matrix]))


@pytest.mark.parametrize("weight", [0, 0.3, 1])
@torch.no_grad()
def test_co_gate_follows_equation_6(weight):
    torch.manual_seed(0)
    layer, nodes, (r_t, r_tc) = CoGate(6, weight), torch.randn(1, 5, 6), torch.randn(2, 6)
    expected = torch.stack([compute_co_gate(layer, h, r_t, r_tc, weight) for h in nodes[0]])
    assert_close(layer(nodes, target=r_t[None, None], context=r_tc[None, None])[0], expected)


@pytest.mark.parametrize(
    "config",
    [
        *({"variant": variant} for variant in VARIANTS),
        {"residual": False, "hidden_size": 24},  # as printed: no residual, and the encoder's own width
        {"layers": 0},
        {"layers": 1},
        {"temperature": 2.0},
    ],
    ids=str,
)
def test_forward_follows_the_equations(build_perturbed_model, config):
    uneven = {"syntax_weight": 0.3, "attribute_weight": 0.8, "target_gate_weight": 0.6}
    model, processor = build_perturbed_model("hig2cn", **uneven | config)
    features = processor.build_features(RECORDS, labels=True)
    features[0]["attribute_ids"] = [[5, 6], [7, -1]]  # rows differ in attributes, and attributes in pieces
    features[2]["attribute_ids"] = [[-1]]
    output = model(**collate_features(features, processor.padding | {"labels": -100}))
    loss = 0
    for index, feature in enumerate(features):
        logits, gates = classify(model, feature)
        assert_close(output.logits[index], logits / model.config.temperature, atol=1e-6, rtol=0)
        length = len(feature["words"])
        for layer, expected in enumerate(gates):
            actual = [*output.word_gates[index, layer, :length], *output.attribute_gates[index, layer]]
            assert actual[: len(expected)] == pytest.approx(expected, abs=1e-6)
        loss -= logits.softmax(0)[feature["labels"]].log() / len(features)  # Equation 13
    assert output.loss.item() == pytest.approx(loss.item(), abs=1e-5)


def test_build_features_encodes_sentence_and_target_as_pair(build_model):
    _, processor = build_model("hig2cn")
    inputs = processor("Hello. The battery life was great.", ["battery life"])
    pieces = processor.tokenizer.convert_ids_to_tokens(inputs["input_ids"][0])
    assert " ".join(pieces) == "[CLS] the battery life was great . [SEP] battery life [SEP]"
    assert inputs["token_type_ids"].tolist() == [[0] * 8 + [1] * 3]
    assert inputs["target_mask"].tolist() == [[0, 1, 1, 0, 0, 0]]


def test_mark_target_distinguishes_occurrences_without_adding_nodes(build_model):
    _, processor = build_model("hig2cn")
    record = build_target_record("the soup was great (soup was awful)", ["soup"])
    plain = processor.build_features([record])
    processor.mark_target = True
    marked = processor.build_features([record])
    assert plain[0]["input_ids"] == plain[1]["input_ids"]
    assert marked[0]["input_ids"] != marked[1]["input_ids"]
    for one, other in zip(plain, marked, strict=True):
        words = [[each["input_ids"][a:b] for a, b in each["word_pieces"]] for each in (one, other)]
        assert words[0] == words[1]
        assert one["target_mask"] == other["target_mask"]


def test_build_features_skips_conflicts_only_with_labels(build_model):
    _, processor = build_model("hig2cn")
    records = [{"text": "Soup is fine", "aspects": [{"start": 0, "end": 4, "polarity": "conflict"}]}]
    assert processor.build_features(records, labels=True) == []
    assert len(processor.build_features(records)) == 1


def test_zero_attributes_does_not_load_cloze_model(build_model):
    model, processor = build_model("hig2cn")
    processor.attributes, processor.cloze_model = 0, "no/such/directory"
    inputs = processor("Soup is fine", ["soup"])
    output = model(**inputs)
    assert not output.attribute_edges.any()
    assert processor.postprocess(inputs, output)[0]["aspects"][0]["attributes"] == []


def test_config_defaults_match_paper():
    config = Hig2cnConfig()
    assert (config.layers, config.alpha, config.beta, config.lambda_) == (3, 0.5, 0.5, 0.5)


def test_config_rejects_unknown_variant():
    with pytest.raises(ValueError, match=r"no_syntax.*'nosyntax'"):
        Hig2cnConfig(variant="nosyntax")


@pytest.mark.parametrize("variant", ["full", "bert_spc"])
def test_neutral_shift_changes_logits_but_not_loss(build_perturbed_model, variant):
    model, processor = build_perturbed_model("hig2cn", variant=variant, temperature=2.0)
    batch = collate_features(
        processor.build_features(RECORDS, labels=True), processor.padding | {"labels": -100}
    )
    plain = model(**batch)
    model.config.neutral_shift = -3.0
    shifted = model(**batch)
    assert_close(shifted.logits, plain.logits + torch.tensor([0, 0, -1.5]))
    assert shifted.loss == plain.loss
    model.absorb_shift()
    assert_close(model(**batch).logits, shifted.logits)
    assert model.config.neutral_shift == 0
