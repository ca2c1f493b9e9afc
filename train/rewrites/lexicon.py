"""The words and patterns that rewrites recognize and write.

`TRAINING` and `CHECK` have no word or pattern in common, so a model cannot pass the check by memorizing its
training rewrites. Changing `CHECK` or `KNOWN_WORDS` changes every reported rewrite score.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

OPPOSITE_POLARITY = {"positive": "negative", "negative": "positive"}

# For each scale: the words that are recognized, those written for training, and those written for the check.
# A slash separates positive words from negative ones.
_SCALES = {
    "quality": (
        "good great excellent amazing awesome fantastic wonderful outstanding superb perfect nice incredible "
        "terrific fabulous exceptional impressive phenomenal decent solid brilliant / bad terrible horrible "
        "awful poor disappointing mediocre lousy dreadful crappy pathetic horrendous subpar",
        "great excellent good amazing fantastic awesome perfect nice incredible fabulous exceptional "
        "impressive phenomenal solid brilliant marvelous splendid stellar flawless impeccable remarkable "
        "delightful magnificent sensational spectacular first-rate top-notch superior admirable exemplary "
        "faultless extraordinary stunning sublime / terrible bad poor horrible mediocre crappy pathetic "
        "horrendous subpar abysmal atrocious appalling dismal miserable inferior inadequate unacceptable "
        "substandard second-rate lackluster underwhelming horrid woeful deplorable shabby shameful "
        "disgraceful pitiful worthless useless lame crummy wretched unimpressive",
        "superb wonderful outstanding terrific / awful dreadful lousy disappointing",
    ),
    "taste": (
        "delicious tasty yummy flavorful delectable scrumptious / bland tasteless disgusting inedible gross",
        "delicious yummy delectable scrumptious mouthwatering luscious heavenly divine / bland disgusting "
        "gross nasty revolting insipid unpalatable vile foul yucky",
        "tasty flavorful / tasteless inedible",
    ),
    "freshness": (
        "fresh / stale soggy",
        "fresh crisp wholesome / stale soggy spoiled rotten moldy wilted",
        "appetizing / rancid",
    ),
    "manner": (
        "friendly attentive helpful courteous polite professional accommodating welcoming knowledgeable / "
        "rude unfriendly inattentive unhelpful unprofessional arrogant snobby",
        "friendly helpful professional accommodating welcoming knowledgeable gracious kind considerate "
        "respectful cordial caring hospitable / rude unhelpful unfriendly unprofessional arrogant snobby "
        "surly dismissive condescending hostile disrespectful clueless indifferent obnoxious curt",
        "courteous attentive / impolite inattentive",
    ),
    "speed": (
        "fast quick prompt speedy snappy / slow sluggish",
        "fast quick prompt snappy swift rapid brisk efficient / slow glacial lethargic plodding inefficient",
        "speedy / sluggish",
    ),
    "ease": (
        "easy intuitive / difficult confusing",
        "easy intuitive simple effortless convenient painless / difficult confusing hard complicated "
        "cumbersome tricky frustrating tedious inconvenient",
        "straightforward / awkward",
    ),
    "price": (
        "reasonable affordable inexpensive / expensive overpriced pricey",
        "reasonable inexpensive economical budget-friendly / expensive overpriced pricey costly unreasonable "
        "outrageous extortionate",
        "affordable / exorbitant",
    ),
    "looks": (
        "beautiful gorgeous lovely elegant stylish sleek cute charming / ugly",
        "beautiful lovely elegant stylish sleek cute charming handsome classy chic / ugly tacky drab "
        "unsightly dreary gaudy dingy",
        "gorgeous attractive / hideous",
    ),
    "comfort": (
        "comfortable comfy cozy / uncomfortable",
        "comfortable comfy cozy relaxing inviting / uncomfortable cramped uninviting unbearable",
        "pleasant / unpleasant",
    ),
    "build": (
        "sturdy durable reliable / flimsy unreliable",
        "reliable sturdy durable robust well-made well-built / unreliable flimsy fragile faulty defective "
        "rickety flaky",
        "dependable / shoddy",
    ),
    "cleanliness": (
        "clean spotless / dirty filthy",
        "clean immaculate pristine tidy hygienic / dirty grimy grubby messy unsanitary stained",
        "spotless / filthy",
    ),
    "rank": ("best greatest / worst", "best greatest nicest / worst poorest crappiest", "finest / lousiest"),
    "liking": (
        "love enjoy adore / hate dislike",
        "love enjoy like appreciate / hate loathe detest despise",
        "adore / dislike",
    ),
    "past liking": (
        "loved enjoyed liked / hated disliked",
        "loved enjoyed liked appreciated / hated loathed detested despised",
        "adored / disliked",
    ),
    "satisfaction": (
        "happy pleased satisfied / unhappy disappointed",
        "happy delighted thrilled impressed content / unhappy frustrated annoyed upset unimpressed",
        "pleased / dissatisfied",
    ),
}


def _parse_words(column: int) -> dict[tuple[str, str], list[str]]:
    return {
        (scale, polarity): words.split()
        for scale, columns in _SCALES.items()
        for polarity, words in zip(OPPOSITE_POLARITY, columns[column].split("/"), strict=True)
    }


KNOWN_WORDS = {word: key for key, words in _parse_words(0).items() for word in words}


@dataclass(frozen=True)
class Vocabulary:
    """Everything that a rewrite may write.

    Attributes:
        words: Opinion words by scale and polarity.
        negations: Phrases that negate a following positive adjective.
        aspects: Singular nouns for new aspects, by the type of thing reviewed.
        clauses: Patterns for an opinion about a new aspect.
        openers: Patterns that put such clauses before a sentence.
        closers: Patterns that put them at its end.
    """

    words: Mapping[tuple[str, str], Sequence[str]]
    negations: Sequence[str]
    aspects: Mapping[str, Sequence[str]]
    clauses: Sequence[str]
    openers: Sequence[str]
    closers: Sequence[str]


def _split_phrases(phrases: str) -> list[str]:
    return phrases.split("|")


TRAINING = Vocabulary(
    words=_parse_words(1),
    negations=_split_phrases(
        "not|not at all|just not|never|not very|not exactly|not really|not that|not so|not too|"
        "not particularly|not especially|not remotely|not even close to|by no means|in no way|nowhere near|"
        "less than|no longer|definitely not|certainly not|simply not|not the least bit|not in the least|"
        "scarcely|barely|rarely|seldom|not what I would call|the opposite of"
    ),
    aspects={
        "venue": _split_phrases(
            "music|parking|coffee|view|bar|bread|patio|location|dessert|decor|menu|wine list|waiter|hostess|"
            "manager|bartender|seating|atmosphere|salad|pasta|steak|pizza|sushi|breakfast|brunch|buffet|"
            "beer|cocktail|garden|lobby|pool|valet|band|chef|presentation|cheesecake|curry|sauce|"
            "dining room|air conditioning|neighborhood|takeout|service|staff|food|appetizer"
        ),
        "service": _split_phrases(
            "forum|app|newsletter|billing|help desk|search tool|dashboard|live chat|tutorial|interface|"
            "pricing|onboarding|audio|video quality|instructor|schedule|community|feedback|checkout|"
            "knowledge base|sales team|refund handling|navigation|content|account manager|free trial"
        ),
        "goods": _split_phrases(
            "packaging|shipping|warranty|manual|color|customer support|price|design|build quality|material|"
            "battery life|screen|keyboard|charger|cable|speaker|software|setup|size|weight|stand|remote|"
            "handle|strap|lid|box|seller|app|performance|sound|camera|trackpad|power supply|fan|display|"
            "hinge|tech support|storage|operating system|value|workmanship|texture"
        ),
    },
    clauses=_split_phrases(
        "the {aspect} was {opinion}|the {aspect} is {opinion}|the {aspect} is really {opinion}|"
        "the {aspect} was just {opinion}|the {aspect} has been {opinion}|the {aspect} is always {opinion}|"
        "the {aspect} was pretty {opinion}|the {aspect} is absolutely {opinion}|{aspect} was {opinion}|"
        "{aspect} is {opinion}|the {aspect} felt {opinion}|the {aspect} remains {opinion}|"
        "the {aspect} proved {opinion}|the {aspect} ended up being {opinion}|"
        "the {aspect} struck me as {opinion}|the {aspect} came across as {opinion}|"
        "I thought the {aspect} was {opinion}|I think the {aspect} is {opinion}|"
        "we considered the {aspect} {opinion}|I would call the {aspect} {opinion}|"
        "I must say the {aspect} is {opinion}|my wife rated the {aspect} {opinion}|"
        "everyone agreed that the {aspect} was {opinion}|you get the {opinion} {aspect}|"
        "we noticed the {opinion} {aspect}|I have to mention the {opinion} {aspect}|"
        "there is the {opinion} {aspect}|the {opinion} {aspect} was noticeable|"
        "the {aspect} can only be described as {opinion}|I was struck by how {opinion} the {aspect} was"
    ),
    openers=_split_phrases(
        "although {}, |{}, but |{} but |{}; however, |{}; still, |{}, and still |{}; on the other hand, |"
        "even if {}, |despite the fact that {}, |granted, {}, but |admittedly {}, but |sure, {}, but |"
        "{}; that said, |{}; nevertheless, |{} - but |{}, |{}, and |{}; by contrast, "
    ),
    closers=_split_phrases(
        ", but {}| but {}|, although {}|; however, {}|, however {}|; on the other hand, {}|, even if {}|"
        ", except that {}|; that said, {}|; still, {}|; nevertheless, {}|; by contrast, {}|; meanwhile, {}|"
        ", despite the fact that {}|, but then again {}|, but at the same time {}| (but {})| - but {}|"
        ", and {}|, {}|; {}"
    ),
)
CHECK = Vocabulary(
    words=_parse_words(2),
    negations=("far from", "anything but", "hardly"),
    aspects={
        "venue": ("lighting", "restroom", "tea", "terrace", "artwork", "soup", "furniture"),
        "service": ("homepage", "hotline", "documentation", "signup process", "layout"),
        "goods": ("delivery", "return policy", "carrying case", "instruction booklet", "finish", "logo"),
    },
    clauses=(
        "I found the {aspect} {opinion}",
        "the {aspect} turned out {opinion}",
        "their {aspect} seemed {opinion}",
    ),
    openers=("while {}, ", "{}, yet "),
    closers=(", yet {}", ", whereas {}", ", though {}"),
)
