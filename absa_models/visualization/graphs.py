"""Convert an explanation's graphs to pyvis nodes and edges.

Nodes and edges carry their type only. The page sets positions and colors, which depend on the screen.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from ..results import Analysis, Aspect, Opinion, Span

if TYPE_CHECKING:
    from pyvis.network import Network

POLARITY_SIGNS = {"positive": "+", "neutral": "○", "negative": "−"}
SIGNS = POLARITY_SIGNS | {"request": "?"}
"""The sign of each style name, so that color is never the only cue."""
ATTENTION_EDGES_PER_WORD = 6


class MentionLabel(TypedDict):
    """A mention's entry in the list above a graph."""

    start: int
    end: int
    style: str
    text: str


class GraphData(TypedDict):
    """One graph, as the page's script reads it. ``start`` and ``end`` delimit its sentence or target."""

    start: int
    end: int
    label: str
    mentions: list[MentionLabel]
    step_count: int
    nodes: list[dict[str, Any]]
    edges: list[dict[str, Any]]


def get_style_name(mention: Aspect, opinion: Opinion | None = None) -> str:
    """Return the key of `SIGNS` for a mention, or for one of its opinions: ``"request"`` or a polarity."""
    if opinion and opinion.polarity and opinion.polarity != mention.polarity:
        return opinion.polarity
    return "request" if mention.is_request else mention.polarity


def build_dhg_graphs(explanation: Mapping[str, Any]) -> list[GraphData]:
    """Return one graph per sentence: words, sentiment nodes, the model's edges and the opinion pairs."""
    analysis, graphs = Analysis.from_dict(explanation), []
    for number, graph in enumerate(explanation["graphs"], 1):
        network, words = _create_network(), _get_words(graph)
        sentence = Span(analysis.text[graph["start"] : graph["end"]], graph["start"], graph["end"])
        mentions = [mention for mention in analysis.mentions if _overlaps(mention, sentence)]
        for index, word in enumerate(words):
            network.add_node(index, **_describe_word(word, mentions))
        for head, dependent in graph["syntax"]:
            network.add_edge(head, dependent, type="to")
            network.add_edge(dependent, head, type="from")
        for left, right in graph["position"]:
            network.add_edge(left, right, type="position")
        _add_opinion_edges(network, words, mentions)
        _add_sentiment_edges(network, words, graph["iterations"])
        graphs.append(_to_graph_data(network, number, sentence, mentions, len(graph["iterations"])))
    return graphs


def build_hig2cn_graphs(explanation: Mapping[str, Any]) -> list[GraphData]:
    """Return one graph per target: its sentence and attributes, with gates and position weights."""
    alpha, beta, graphs = explanation["alpha"], explanation["beta"], []
    targets = Analysis.from_dict(explanation).aspects
    for number, (graph, target) in enumerate(zip(explanation["graphs"], targets, strict=True), 1):
        network, words = _create_network(), _get_words(graph)
        for index, word in enumerate(words):
            node = _describe_word(word, [target])
            node["gates"] = [round(layer[index], 3) for layer in graph["word_gates"]]
            if graph["position_weights"]:
                node["position"] = round(graph["position_weights"][index], 3)
            network.add_node(index, **node)
        for left, right in graph["syntax"] if alpha else ():
            network.add_edge(left, right, type="syntax", title=f"Syntax: adds {alpha:g} each way")
        for weight, sender, receiver in _select_attention_edges(graph["attention"]) if alpha < 1 else ():
            pair = f"{words[receiver].term} attends to {words[sender].term}"
            title = f"{pair}: {weight:.3f}, adds {(1 - alpha) * weight:.3f}"
            network.add_edge(sender, receiver, type="attention", weight=round(weight, 4), title=title)
        for index, attribute in enumerate(graph["attributes"]):
            network.add_node(
                node_id := f"attribute {index}",
                attribute["word"],
                role="attribute",
                gates=[round(layer[index], 3) for layer in graph["attribute_gates"]],
                title=f"{attribute['word']}\nCloze probability {attribute['probability']:.1%}",
            )
            for receiver in graph["attribute_receivers"]:
                network.add_edge(node_id, receiver, type="attribute", title=f"Attribute: weight {beta:g}")
        graphs.append(_to_graph_data(network, number, target, [target], len(graph["word_gates"])))
    return graphs


GRAPH_BUILDERS = {"dhg": build_dhg_graphs, "hig2cn": build_hig2cn_graphs}


def _create_network() -> "Network":
    from pyvis.network import Network

    return Network(directed=True)  # an undirected network drops a second edge between two nodes


def _get_words(graph: Mapping[str, Any]) -> list[Span]:
    return [Span(word["term"], word["start"], word["end"]) for word in graph["words"]]


def _describe_word(word: Span, mentions: Sequence[Aspect]) -> dict[str, Any]:
    """Return a word's node options. A mention's span takes precedence over an opinion's."""
    node = {"label": word.term, "title": word.term, "role": "word"}
    for mention in mentions:
        style = get_style_name(mention)
        if _overlaps(word, mention):
            return {
                "label": f"{SIGNS[style]} {word.term}" if word.start <= mention.start else word.term,
                "title": f"{word.term}\n{_describe_mention(mention)}",
                "role": "implicit" if mention.is_implicit else "aspect",
                "style": style,
            }
        for opinion in mention.opinions:
            if _overlaps(word, opinion):
                node |= {"role": "opinion", "style": get_style_name(mention, opinion)}
                category = f" ({opinion.category})" if opinion.category else ""
                node["title"] += f"\nOpinion of {mention.term}: {node['style']}{category}"
    return node


def _add_opinion_edges(network: "Network", words: Sequence[Span], mentions: Sequence[Aspect]) -> None:
    """Add an edge from each opinion to its aspect, between their two nearest words."""
    for mention in mentions:
        aspect_indices = [index for index, word in enumerate(words) if _overlaps(word, mention)]
        for opinion in mention.opinions:
            sources = [
                i for i, word in enumerate(words) if _overlaps(word, opinion) and i not in aspect_indices
            ]
            if pairs := [(source, target) for source in sources for target in aspect_indices]:
                network.add_edge(
                    *min(pairs, key=lambda pair: abs(pair[0] - pair[1])),
                    type="opinion",
                    style=get_style_name(mention, opinion),
                    title=f"“{opinion.term}” is about “{mention.term}”",
                )


def _add_sentiment_edges(
    network: "Network", words: Sequence[Span], iterations: Sequence[Sequence[Mapping[str, Any]]]
) -> None:
    for polarity, sign in POLARITY_SIGNS.items() if iterations else ():
        title = f"The {polarity} sentiment node"
        network.add_node(polarity, f"{sign} {polarity}", role="sentiment", style=polarity, title=title)
    for step, links in enumerate(iterations, 1):
        for link in links:
            index, polarity, status = link["word"], link["polarity"], link["status"]
            network.add_edge(
                index,
                polarity,
                type="sentiment",
                step=step,
                status=status,
                weight=round(link["probability"], 3),
                title=f"{words[index].term} is {polarity}: {link['probability']:.0%}, {status}",
            )


def _select_attention_edges(attention: list[list[float]]) -> list[tuple[float, int, int]]:
    """Return (weight, sender, receiver), strongest first. Drawing the full matrix would hide the words."""
    edges = [(weight, j, i) for i, row in enumerate(attention) for j, weight in enumerate(row) if i != j]
    return sorted(edges, reverse=True)[: ATTENTION_EDGES_PER_WORD * len(attention)]


def _to_graph_data(
    network: "Network", number: int, span: Span, mentions: Sequence[Aspect], step_count: int
) -> GraphData:
    nodes, edges, *_ = network.get_network_data()
    labels = [
        MentionLabel(
            start=mention.start,
            end=mention.end,
            style=(style := get_style_name(mention)),
            text=f"{SIGNS[style]} {mention.term}: {_describe_mention(mention)}",
        )
        for mention in mentions
    ]
    return GraphData(
        start=span.start,
        end=span.end,
        label=f"{number}. {' '.join(span.term.split())}",
        mentions=labels,
        step_count=step_count,
        nodes=nodes,
        edges=edges,
    )


def _describe_mention(mention: Aspect) -> str:
    category = f" · {mention.category}" if mention.category else ""
    return f"{get_style_name(mention)}, {mention.confidence:.0%}{category}"


def _overlaps(first: Span, second: Span) -> bool:
    return first.start < second.end and second.start < first.end
