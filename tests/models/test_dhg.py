"""DHG against plain loops over the paper's equations and Algorithm 1."""

import math
from itertools import product

import pytest
import torch
from torch.testing import assert_close

from absa_models.models import DhgConfig, DhgForAspectSentiment
from absa_models.models.batching import IGNORE_INDEX, collate_features
from absa_models.models.crf import crf_loss
from absa_models.models.modeling_dhg import PAIR_KEY_BASE, Hggnn, PairScorer

POSITIVE, NEGATIVE, NEUTRAL, NONE = range(4)


def build_span(start, end, **fields):
    return {"start": start, "end": end, **fields}


RECORDS = [
    {
        "text": "The battery life was great, but the touchpads were awful.",
        "aspects": [
            build_span(4, 16, polarity="positive", opinions=[build_span(21, 26)]),
            build_span(36, 45, polarity="negative", opinions=[build_span(51, 56)]),
        ],
        "opinions": [build_span(21, 26), build_span(51, 56)],
        "marks_opinions": True,
    },
    {"text": "Soup is fine and great", "aspects": [build_span(0, 4, polarity="neutral")]},
]


def run_hggnn(stack, h, x, edge_sets, average=False):
    """Equations 3 and 4. Each of the four ``edge_sets`` holds pairs (receiver, sender)."""
    w_z, w_r, w = (rows.chunk(4, dim=1) for rows in stack.neighbours.weight.chunk(3))
    k_z, k_r, k = stack.neighbours.bias.chunk(3)
    v_z, v_r, v = stack.inputs.weight.chunk(3)
    (u_z, u_r), u = stack.gates.weight.chunk(2), stack.candidate.weight

    def update(i):
        senders = [[h[j] for to, j in edges if to == i] for edges in edge_sets]
        messages = [sum(each, 0 * h[i]) / (len(each) if average and each else 1) for each in senders]

        def apply_weights(matrices):
            return sum(matrix @ vector for matrix, vector in zip(matrices, messages, strict=True))

        z = torch.sigmoid(apply_weights(w_z) + k_z + v_z @ x[i] + u_z @ h[i])
        r = torch.sigmoid(apply_weights(w_r) + k_r + v_r @ x[i] + u_r @ h[i])
        candidate = torch.tanh(apply_weights(w) + k + v @ x[i] + u @ (r * h[i]))
        return (1 - z) * h[i] + z * candidate

    for _ in range(stack.steps):
        h = [update(i) for i in range(len(h))]
    return h


def build_text_graph(model, feature):
    """Section 2.2's "to", "from" and "position" edges."""
    pairs = [(i, j) for i, j in product(range(len(feature["words"])), repeat=2) if i != j]
    if model.config.edges == "pmi":
        ids = [feature["input_ids"][start] for start, _ in feature["word_pieces"]]
        known = {divmod(key, PAIR_KEY_BASE) for key in model.pmi_pairs.tolist()}
        to = {(i, j) for i, j in pairs if (ids[i], ids[j]) in known}
    else:
        to = {(i, j) for i, j in pairs if feature["heads"][i] == j}
    return [to, {(j, i) for i, j in to}, {(i, j) for i, j in pairs if abs(i - j) <= model.config.window}]


def run_algorithm_1(model, feature):
    """One sentence's final states m and n, and each iteration's probabilities and links (word, polarity)."""
    config, length, ids = model.config, len(feature["words"]), torch.tensor([feature["input_ids"]])
    pieces = (model.encoder(ids) if config.word_vectors else model.encoder(ids).last_hidden_state)[0]
    x = [model.project(pieces[start:end].mean(0)) for start, end in feature["word_pieces"]]
    x += list(model.sentiments.weight[:3])
    graph, links, history = build_text_graph(model, feature), set(), []
    m = n = run_hggnn(model.shared_stack, x, x, [*graph, set()], config.average_neighbours)
    for _ in range(config.iterations):
        sentiment = {edge for i, s in links for edge in [(i, length + s), (length + s, i)]}
        m = run_hggnn(model.aspect_stack, m, x, [*graph, sentiment], config.average_neighbours)
        n = run_hggnn(model.sentiment_stack, n, x, [*graph, sentiment], config.average_neighbours)
        p = [torch.stack([n_i @ h for h in model.sentiments.weight]).softmax(0) for n_i in n[:length]]
        links = links | {
            (i, s) for i, s in product(range(length), range(3)) if p[i][s] > config.link_threshold
        }
        for s, prior in enumerate(config.link_priors):
            ranked = sorted((-p[i][s], i) for i, node in links if node == s)
            links -= {(i, s) for _, i in ranked[math.ceil(prior * length) :]}
        history.append((torch.stack(p), links))
    return torch.stack(m[:length]), torch.stack(n[:length]), history


def to_index_set(links):
    return set(map(tuple, links.nonzero().tolist()))


def cross_entropy(probabilities, labels):
    losses = [
        -p[label].log() for p, label in zip(probabilities, labels, strict=True) if label != IGNORE_INDEX
    ]
    return sum(losses) / len(losses)


@pytest.mark.parametrize("steps", [1, 3])
@torch.no_grad()
def test_hggnn_follows_equations_3_and_4(steps):
    torch.manual_seed(0)
    stack, (h, x), graph = Hggnn(5, steps), torch.randn(2, 2, 6, 5), torch.rand(2, 6, 4, 6) < 0.3
    actual = stack(h, stack.inputs(x), graph.float())
    for row in range(2):
        edge_sets = [to_index_set(graph[row, :, kind]) for kind in range(4)]
        assert_close(actual[row], torch.stack(run_hggnn(stack, h[row], x[row], edge_sets)))


@torch.no_grad()
def test_pair_scorer_uses_both_words_and_their_signed_distance():
    torch.manual_seed(0)
    scorer, states = PairScorer(4), torch.randn(15, 8)
    actual = scorer(states[None])[0]
    for i, j in product(range(15), repeat=2):
        distance = scorer.distances.weight[min(max(j - i, -12), 12) + 12]
        hidden = scorer.ends(states[i])[:2] + scorer.ends(states[j])[2:] + distance
        assert actual[i, j].item() == pytest.approx(scorer.score(hidden.relu()).item(), abs=1e-6)


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"iterations": 3, "link_priors": [0.1, 0.3, 1.0], "temperature": 2.0},
        {"iterations": 0},
        {"average_neighbours": True, "link_threshold": 0.1},
        {"opinions": False, "window": 1, "steps": 2},
        {"edges": "pmi", "pmi_pairs": 4},
        {"word_vectors": [200, 10]},
    ],
    ids=str,
)
def test_forward_follows_algorithm_1(build_perturbed_model, config):
    model, processor = build_perturbed_model(
        "dhg", **{k: v for k, v in config.items() if k != "word_vectors"}
    )
    if "word_vectors" in config:
        model = DhgForAspectSentiment(DhgConfig(hidden_size=16, link_threshold=0.26, **config))
        model.double().eval().requires_grad_(False)
    if "pmi_pairs" in config:
        ids = processor.tokenizer.convert_tokens_to_ids(["battery", "great", "the", "soup", "fine"])
        pairs = [(0, 1), (1, 0), (2, 2), (3, 4)]
        model.pmi_pairs[:] = torch.tensor([ids[a] * PAIR_KEY_BASE + ids[b] for a, b in pairs])
    features = processor.build_features(RECORDS)
    output = model(**collate_features(features, processor.padding))
    for row, feature in enumerate(features):
        m, n, history = run_algorithm_1(model, feature)
        assert_close(output.aspect_potentials[row, : len(m)], model.aspect_crf(m))
        assert_close(output.polarity_logits[row, : len(n)], model.polarity(n) / model.config.temperature)
        for iteration, (probabilities, links) in enumerate(history):
            assert links, "the comparison must pass through sentiment edges"
            assert to_index_set(output.links[row, iteration]) == links
            assert_close(output.link_probabilities[row, iteration, : len(n)], probabilities[:, :3])


@pytest.mark.parametrize("config", [{"iterations": 0}, {"iterations": 1}, {"opinions": True}], ids=str)
def test_loss_follows_equations_10_and_11(build_perturbed_model, config):
    model, processor = build_perturbed_model("dhg", **{"opinions": False, "sentiment_weight": 0.7} | config)
    (feature,) = processor.build_features(RECORDS[:1], labels=True)
    batch = collate_features([feature], processor.padding | dict.fromkeys(processor.labels, IGNORE_INDEX))
    m, n, history = run_algorithm_1(model, feature)
    sentiment = cross_entropy(model.polarity(n).softmax(-1), feature["polarity_labels"])
    if history:
        labels = feature["link_labels" if model.config.opinions else "polarity_labels"]
        sentiment = sentiment / 2 + sum(cross_entropy(p, labels) for p, _ in history) / len(history) / 2
    expected = crf_loss(model.aspect_crf(m)[None], batch["aspect_tags"]) + 0.7 * sentiment
    if model.config.opinions:
        both = torch.cat([m, n], dim=1)[None]
        expected += crf_loss(model.opinion_crf(both), batch["opinion_tags"]) / 2
        pairs = [(1 - p, p) for p in model.pair_scorer(both).sigmoid().flatten()]
        expected += cross_entropy(pairs, batch["pair_labels"].flatten().tolist()) / 4
    assert model(**batch).loss.item() == pytest.approx(expected.item(), abs=1e-5)


def build_tiny_model(**config):
    torch.manual_seed(0)
    return DhgForAspectSentiment(DhgConfig(word_vectors=[1, 1], hidden_size=2, **config)).eval()


def update_links(model, positive, before=(), padding=0):
    """The words linked to the positive node, given each one's probability. The rest of it goes to "none"."""
    logits = torch.tensor([[[p, 0, 0, 1 - p] for p in positive]]).log()
    links = torch.zeros(1, len(positive), 3, dtype=torch.bool)
    links[0, list(before), POSITIVE] = True
    is_word = torch.arange(len(positive))[None] < len(positive) - padding
    after = model.update_sentiment_edges(links, logits, is_word, None, 1.0)[0]
    assert not after[:, NEGATIVE:].any()
    return after[:, POSITIVE].nonzero().flatten().tolist()


def test_update_sentiment_edges_links_words_above_threshold():
    assert update_links(build_tiny_model(), [0.74, 0.76, 0.01, 0.99]) == [1, 3]


def test_update_sentiment_edges_keeps_existing_links():
    assert update_links(build_tiny_model(), [0.1, 0.8, 0.1], before=[0]) == [0, 1]


@pytest.mark.parametrize(("prior", "kept"), [(0, []), (0.01, [3]), (0.25, [1, 3]), (0.5, [1, 2, 3])])
def test_update_sentiment_edges_caps_links_by_prior(prior, kept):
    assert (
        update_links(build_tiny_model(link_priors=[prior, 1, 1]), [0.2, 0.9, 0.8, 0.95, 0.1], before=[0])
        == kept
    )


def test_update_sentiment_edges_breaks_ties_by_index():
    assert update_links(build_tiny_model(link_priors=[0.5, 1, 1]), [0.1, 0.9, 0.9, 0.9]) == [1, 2]


def test_update_sentiment_edges_ignores_padding():
    assert update_links(build_tiny_model(link_priors=[0.5, 1, 1]), [0.8, 0.9, 0.99, 0.99], padding=2) == [1]


def sample_forced_links(model, progress):
    """Links for 4,000 copies of a sentence whose words the model takes, wrongly, to be neutral."""
    labels = torch.tensor([POSITIVE, NEGATIVE, NONE, IGNORE_INDEX]).expand(4000, 4)
    logits = torch.tensor([0.0, 0, 9, 0]).expand(4000, 4, 4)
    nothing = torch.zeros(4000, 4, 3, dtype=torch.bool)
    return model.update_sentiment_edges(
        nothing, logits, torch.ones(4000, 4, dtype=torch.bool), labels, progress
    )


@pytest.mark.parametrize("epoch", [0, 15, 30, 60, 200])
def test_teacher_forcing_decays_by_equation_2(epoch):
    predicted = sample_forced_links(build_tiny_model().train(), epoch / 200)[..., NEUTRAL]
    assert (predicted.all(1) == predicted.any(1)).all(), "a sentence is forced whole or not at all"
    assert predicted.float().mean().item() == pytest.approx(1 - 12 / (12 + math.exp(epoch / 12)), abs=0.025)


def test_teacher_forcing_samples_only_true_links():
    links = sample_forced_links(build_tiny_model().train(), 0)
    proportions = links[~links[:, 0, NEUTRAL]].float().mean(0)
    assert to_index_set(proportions) == {(0, POSITIVE), (1, NEGATIVE)}
    assert proportions[proportions > 0].tolist() == pytest.approx([0.2, 0.2], abs=0.025)


def test_teacher_forcing_is_disabled_in_eval_mode():
    assert to_index_set(sample_forced_links(build_tiny_model(), 0).any(0)) == {
        (word, NEUTRAL) for word in range(4)
    }


def test_forward_passes_labels_and_progress_to_teacher_forcing(build_model):
    model, processor = build_model(
        "dhg", mu=1e6, schedule_epochs=10**8, teacher_keep=1, link_priors=[1, 1, 1]
    )
    features = processor.build_features(RECORDS[:1], labels=True)
    batch = collate_features(features, processor.padding | dict.fromkeys(processor.labels, IGNORE_INDEX))
    gold = {(1, POSITIVE), (2, POSITIVE), (4, POSITIVE), (8, NEGATIVE), (10, NEGATIVE)}
    assert to_index_set(model.train()(**batch, progress=0).links[0, 0]) == gold
    assert to_index_set(model(**batch, progress=1).links[0, 0]) != gold


def test_build_features_ignores_unmarked_labels(build_model):
    _, processor = build_model("dhg")
    conflict = {"text": "Soup is fine", "aspects": [build_span(0, 4, polarity="conflict")]}
    targets_only = RECORDS[1] | {"marks_aspects": False}
    full, no_opinions, conflict, targets_only = processor.build_features(
        [*RECORDS, conflict, targets_only], labels=True
    )
    assert full["aspect_tags"] == [0, 1, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0]
    assert full["opinion_tags"] == [0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0]
    assert full["link_labels"] == [3, 0, 0, 3, 0, 3, 3, 3, 1, 3, 1, 3]
    assert to_index_set(torch.tensor(full["pair_labels"]) == 1) == {(1, 4), (2, 4), (8, 10)}
    assert to_index_set(torch.tensor(full["pair_labels"]) == 0) == {(1, 10), (2, 10), (8, 4)}
    assert no_opinions["link_labels"] == no_opinions["polarity_labels"] == [NEUTRAL, *[IGNORE_INDEX] * 4]
    assert no_opinions["opinion_tags"] == targets_only["aspect_tags"] == [IGNORE_INDEX] * 5
    assert targets_only["polarity_labels"][0] == NEUTRAL
    assert (conflict["aspect_tags"], conflict["polarity_labels"]) == ([1, 0, 0], [IGNORE_INDEX] * 3)


def test_postprocess_averages_word_probabilities_and_pairs_opinions(build_model):
    _, processor = build_model("dhg")
    inputs = processor("great battery life awful")

    def potentials(tags):
        return torch.eye(3)[tags][None, :, None].expand(1, 4, 3, 3)

    outputs = {
        "aspect_potentials": potentials([0, 1, 2, 0]),
        "opinion_potentials": potentials([1, 0, 0, 1]),
        "polarity_logits": torch.tensor([[[1, 1, 1], [0.7, 0.2, 0.1], [0.1, 0.5, 0.4], [1, 1, 1]]]).log(),
        "pair_logits": torch.tensor([1.0, 1, 1, -1]).expand(1, 4, 4),
    }
    (aspect,) = processor.postprocess(inputs, outputs)[0]["aspects"]
    assert (aspect["term"], aspect["polarity"]) == ("battery life", "positive")
    assert aspect["scores"] == pytest.approx({"positive": 0.4, "negative": 0.35, "neutral": 0.25})
    assert aspect["opinions"] == [build_span(0, 5, term="great", polarity=None, category=None)]


def test_style_residual_changes_only_its_own_sentence(build_perturbed_model):
    model, processor = build_perturbed_model("dhg", style_count=2)
    batch = collate_features(processor.build_features(RECORDS), processor.padding)
    styles = torch.tensor([0, 1])
    default, styled = model(**batch), model(**batch, aspect_styles=styles, opinion_styles=styles)
    for name in ("aspect_potentials", "polarity_logits", "opinion_potentials"):
        assert_close(styled[name][0], default[name][0])
        assert not styled[name][1].allclose(default[name][1])


def test_build_features_labels_implicit_mentions_requests_and_categories(build_model):
    _, processor = build_model("dhg")
    processor.categories = ["delays", "features"]
    request = build_span(0, 3, polarity="negative", category="features", is_request=True)
    event = build_span(13, 17, polarity="negative", category="delays", is_request=False)
    aspect = build_span(4, 8, polarity="negative", category="features", opinions=[request])
    record = {"text": "Add wifi and late", "aspects": [aspect], "opinions": [request, event]}
    (feature,) = processor.build_features([record | {"marks_opinions": True}], labels=True)
    assert feature["opinion_polarity_labels"] == [NEGATIVE, IGNORE_INDEX, IGNORE_INDEX, NEGATIVE]
    assert feature["request_labels"] == [1, IGNORE_INDEX, IGNORE_INDEX, 0]
    assert feature["category_labels"] == [1, 1, IGNORE_INDEX, 0]
    assert feature["link_labels"] == [NEGATIVE, NEGATIVE, NONE, NEGATIVE]
    assert feature["pair_labels"][1] == [1, IGNORE_INDEX, IGNORE_INDEX, 0]


def test_config_defaults_match_paper():
    config = DhgConfig()
    assert (config.steps, config.window, config.link_threshold, config.sentiment_weight) == (3, 3, 0.75, 1)


def test_config_rejects_unknown_edges():
    with pytest.raises(ValueError, match="'syntax' or 'pmi', got 'tree'"):
        DhgConfig(edges="tree")
