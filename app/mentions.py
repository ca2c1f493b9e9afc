"""Arrange both models' predictions for the Analyze tab: a highlighted review, and cards in groups."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal, NamedTuple

from absa_models import Analysis, Aspect
from absa_models.results import Opinion
from absa_models.visualization import get_style_name

GROUP_TITLES = {"positive": "Praised", "negative": "Criticised", "request": "Asked for", "neutral": "Neutral"}
CONTEXT_WORD_COUNT = 3


@dataclass(frozen=True)
class Card:
    """A span that either model classified. A mention whose opinions differ in polarity has one card for each.

    Attributes:
        number: The span's position among all spans, from 1. The highlighted review shows it too.
        style: The card's group, a key of `GROUP_TITLES`.
        opinions: The mention's opinions that belong to that group.
        is_mixed: The mention has cards in several groups.
        context: The words before and after the span, if another span has the same term.
    """

    number: int
    style: str
    mention: Aspect
    dhg: Aspect | None
    hig2cn: Aspect | None
    is_target: bool
    opinions: Sequence[Opinion] = ()
    is_mixed: bool = False
    context: tuple[str, str] | None = None

    @property
    def categories(self) -> list[str]:
        """The categories of the card's opinions, or else that of its mention."""
        names = [opinion.category for opinion in self.opinions]
        return [name for name in dict.fromkeys(names if any(names) else [self.mention.category]) if name]

    @property
    def models_differ(self) -> bool:
        """Whether both models classified the span, with different polarities. HIG2CN has no request class."""
        if not self.dhg or not self.hig2cn or self.is_mixed or self.dhg.is_request:
            return False
        return self.dhg.polarity != self.hig2cn.polarity


class Segment(NamedTuple):
    """Consecutive characters with one role. ``parts`` splits them into (text, is in the named target)."""

    role: Literal["text", "opinion", "mention"]
    card: Card | None
    parts: list[tuple[str, bool]]


def build_cards(
    analysis: Analysis, targets: Sequence[Aspect], named: Collection[tuple[int, int]]
) -> list[Card]:
    """Pair DHG's ``analysis`` with HIG2CN's ``targets``, in text order. ``named``: the target's spans."""
    dhg, hig2cn = ({(each.start, each.end): each for each in group} for group in (analysis.mentions, targets))
    mentions = sorted((hig2cn | dhg).items())
    term_counts = Counter(mention.term.casefold() for _, mention in mentions)
    cards = []
    for number, (span, mention) in enumerate(mentions, 1):
        context = _get_context(analysis.text, *span) if term_counts[mention.term.casefold()] > 1 else None
        card = Card(number, "", mention, dhg.get(span), hig2cn.get(span), span in named, context=context)
        groups: dict[str, list[Opinion]] = {}
        for opinion in mention.opinions:
            groups.setdefault(get_style_name(mention, opinion), []).append(opinion)
        if len(groups) < 2:
            groups = {get_style_name(mention): mention.opinions}
        cards += [
            replace(card, style=style, opinions=each, is_mixed=len(groups) > 1)
            for style, each in groups.items()
        ]
    return cards


def group_cards(cards: Sequence[Card]) -> dict[str, list[Card]]:
    """Return the non-empty groups in the order of `GROUP_TITLES`, with the named target's cards first."""
    ordered = sorted(cards, key=lambda card: not card.is_target)
    groups = {style: [card for card in ordered if card.style == style] for style in GROUP_TITLES}
    return {style: group for style, group in groups.items() if group}


def split_segments(text: str, cards: Sequence[Card], named: Collection[tuple[int, int]]) -> Iterator[Segment]:
    """Yield all of ``text`` in order. Where spans overlap, DHG's mentions take precedence, then HIG2CN's."""
    owners: list[tuple[Literal["text", "opinion", "mention"], Card | None]] = [("text", None)] * len(text)
    for card in cards:
        for opinion in card.opinions:
            owners[opinion.start : opinion.end] = [("opinion", card)] * (opinion.end - opinion.start)
    for card in sorted(cards, key=lambda card: (bool(card.dhg), card.style == get_style_name(card.mention))):
        start, end = card.mention.start, card.mention.end
        owners[start:end] = [("mention", card)] * (end - start)
    target_offsets = {offset for span in named for offset in range(*span)}
    for (role, owner), offsets in groupby(range(len(text)), owners.__getitem__):
        parts = groupby(offsets, target_offsets.__contains__)
        yield Segment(role, owner, [("".join(text[i] for i in part), is_target) for is_target, part in parts])


def _get_context(text: str, start: int, end: int) -> tuple[str, str]:
    before, after = text[:start].split(" "), text[end:].split(" ")
    return " ".join(before[-CONTEXT_WORD_COUNT - 1 :])[-40:], " ".join(after[: CONTEXT_WORD_COUNT + 1])[:40]
