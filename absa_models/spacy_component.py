"""The spaCy component ``absa``. Importing this module registers it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from .errors import InputError
from .inference.analyzers import AspectAnalyzer, TargetClassifier
from .results import Analysis, Aspect

ASPECTS_KEY = "aspects"
IMPLICIT_KEY = "implicit"
ANALYSIS_KEY = "absa"


@Language.factory("absa", assigns=["doc.spans", f"doc._.{ASPECTS_KEY}", f"doc._.{ANALYSIS_KEY}"])
class AspectComponent:
    """Sets ``doc.spans["aspects"]`` and ``doc.spans["implicit"]``, whose labels are the polarities.

    ``doc._.absa`` is the complete `Analysis`, and ``doc._.aspects`` is its ``aspects``.

    Args:
        model: A bundled model's name, a Hub id or a directory. The default is the analyzer's.
        targets: ``"ents"`` or a key of ``doc.spans``, to classify those spans with HIG2CN instead of
            finding mentions with DHG.
        domain: What the texts are about, for HIG2CN.
        device: As for the analyzers.
        fast: As for the analyzers.
    """

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None = None,
        targets: str | None = None,
        domain: str | None = None,
        device: str | None = None,
        fast: bool = True,
    ) -> None:
        self.name, self.targets, self.domain = name, targets, domain
        analyzer_class = AspectAnalyzer if targets is None else TargetClassifier
        self.analyzer = analyzer_class.from_pretrained(model, device=device, fast=fast)

    def __call__(self, doc: Doc) -> Doc:
        """Annotate one document."""
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """Annotate many documents, in the analyzer's own batches."""
        ahead, behind = tee(docs)
        for analysis, doc in zip(self._analyze(ahead), behind, strict=True):
            for key, mentions in [(ASPECTS_KEY, analysis.aspects), (IMPLICIT_KEY, analysis.implicit)]:
                # A span expands to whole tokens of this pipeline; the record keeps the exact offsets.
                spans: list[Any] = [
                    doc.char_span(mention.start, mention.end, label=mention.polarity, alignment_mode="expand")
                    for mention in mentions
                ]
                doc.spans[key] = spans
            record = analysis.to_dict()  # plain data, so that the Doc can be serialized
            doc.user_data[ASPECTS_KEY] = record["aspects"]
            doc.user_data[ANALYSIS_KEY] = {"implicit": record["implicit"], "language": record["language"]}
            yield doc

    def _analyze(self, docs: Iterable[Doc]) -> Iterator[Analysis]:
        if isinstance(self.analyzer, AspectAnalyzer):
            return self.analyzer.pipe(doc.text for doc in docs)
        pairs = (
            (doc.text, [(span.start_char, span.end_char) for span in self._get_targets(doc)]) for doc in docs
        )
        return self.analyzer.pipe(pairs, domain=self.domain)

    def _get_targets(self, doc: Doc) -> Sequence[Span]:
        if self.targets == "ents":
            return doc.ents
        if self.targets not in doc.spans:
            raise InputError(
                f"The Doc has no spans[{self.targets!r}]. Add what sets them before {self.name!r}.",
                parameter="targets",
                candidates=["ents", *doc.spans],
            )
        return list(doc.spans[self.targets])


def _read_mentions(records: Iterable[dict[str, Any]]) -> list[Aspect]:
    # Serializing a Doc turns the records' lists into tuples.
    return [Aspect.from_dict(record | {"attributes": list(record["attributes"])}) for record in records]


def _get_aspects(doc: Doc) -> list[Aspect]:
    return _read_mentions(doc.user_data.get(ASPECTS_KEY, ()))


def _get_analysis(doc: Doc) -> Analysis:
    record = doc.user_data.get(ANALYSIS_KEY, {})
    return Analysis(
        doc.text, _get_aspects(doc), _read_mentions(record.get("implicit", ())), record.get("language")
    )


Doc.set_extension(ASPECTS_KEY, getter=_get_aspects, force=True)
Doc.set_extension(ANALYSIS_KEY, getter=_get_analysis, force=True)
