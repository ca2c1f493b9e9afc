"""The base class of both processors, which holds, saves and loads a tokenizer and a parser."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase, ProcessorMixin
from transformers.utils import PROCESSOR_NAME, cached_file

from .batching import Arrays, Feature, collate_features, unbatch
from .cloze import ClozePredictor
from .configuration_base import POLARITIES
from .hub_mixin import HUB_OPTIONS, HubMixin
from .language import identify_language
from .parsing import PARSER_FILE, Parser
from .segmentation import Word
from .tokenization import SubwordEncoder

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")


class ProcessorBatch(BatchFeature):
    """A model's inputs, with the records and features that `GraphProcessor.postprocess` decodes them by."""

    records: Sequence[Mapping[str, Any]]
    features: Sequence[Feature]


class GraphProcessor(HubMixin, ProcessorMixin):  # type: ignore[misc]
    """Converts records (``{"text": ...}``) to features, and a model's outputs back to records.

    Args:
        tokenizer: The encoder's tokenizer.
        parser: The dependency parser, whose words are the graph's nodes.
        lowercase: Read every text in lower case, so that letter case cannot change a result.
        pretokenized: Read each text as one sentence with spaces between its words, as the papers' data is.

    Attributes:
        language: The code of the model's language, initially the parser's. None accepts every language.
    """

    settings: ClassVar[tuple[str, ...]] = ("lowercase", "pretokenized")
    labels: ClassVar[tuple[str, ...]]

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        parser: Parser,
        *,
        lowercase: bool = True,
        pretokenized: bool = False,
    ) -> None:
        super().__init__(tokenizer)
        self.parser, self.subword_encoder = parser, SubwordEncoder(tokenizer)
        self.lowercase, self.pretokenized = lowercase, pretokenized
        self.language = None if parser.nlp.lang == "xx" else parser.nlp.lang

    @property
    def padding(self) -> dict[str, int]:
        """The model's inputs, each with the value that pads it."""
        return {"input_ids": self.tokenizer.pad_token_id, "attention_mask": 0, "word_pieces": 0, "heads": -1}

    def load_auxiliary_models(self) -> list[ClozePredictor]:
        """Load and return the models that `build_features` runs, which otherwise load on first use."""
        return []

    def include_auxiliary_models(self) -> None:
        """From now on, save copies of the auxiliary models instead of their names, for offline loading."""

    def build_features(self, records: Sequence[Mapping[str, Any]], *, labels: bool = False) -> list[Feature]:
        """Return one feature per encoder input, in order; with ``labels``, including the training labels."""
        raise NotImplementedError

    def decode_outputs(
        self, records: Sequence[Mapping[str, Any]], features: Sequence[Feature], rows: Sequence[Arrays]
    ) -> list[dict[str, Any]]:
        """Return one result per record, from its features and the model's outputs for them."""
        raise NotImplementedError

    def postprocess(self, inputs: ProcessorBatch, outputs: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Convert ``model(**inputs)`` to one ``{"text", "aspects", "implicit", "language"}`` per text.

        A text that is clearly not in `language` gets no mentions, and causes a warning.
        """
        results = []
        for result in self.decode_outputs(inputs.records, inputs.features, unbatch(outputs)):
            language = identify_language(result["text"])
            if self.language is not None and language not in (None, self.language):
                warnings.warn(
                    f"A text in language {language!r} was not analyzed: the model reads {self.language!r}.",
                    stacklevel=2,
                )
                result |= {"aspects": [], "implicit": []}
            results.append(result | {"implicit": result.get("implicit", []), "language": language})
        return results

    def _build_batch(self, records: Sequence[Mapping[str, Any]]) -> ProcessorBatch:
        if not (features := self.build_features(records)):
            raise ValueError("There is nothing for the model to read: the texts have no words or no targets.")
        batch = ProcessorBatch(collate_features(features, self.padding))
        batch.records, batch.features = records, features
        return batch

    def _split_words(self, text: str) -> list[Word]:
        return self.parser.split_words(text, lowercase=self.lowercase, pretokenized=self.pretokenized)

    def _add_heads(self, features: Sequence[Feature]) -> None:
        """Set each feature's ``heads``. A repeated sentence is parsed once."""
        keys = [tuple([word.form for word in feature["words"]]) for feature in features]
        sentences = {key: feature["words"] for key, feature in zip(keys, features, strict=True)}
        heads = dict(zip(sentences, self.parser.predict_heads(sentences.values()), strict=True))
        for key, feature in zip(keys, features, strict=True):
            feature["heads"] = heads[key]

    def to_dict(self) -> dict[str, Any]:
        """Return the contents of ``processor_config.json``."""
        names = [name for name in (*self.settings, "auto_map") if hasattr(self, name)]
        return {name: getattr(self, name) for name in names} | {"processor_class": type(self).__name__}

    def _save(self, directory: Path, /, **options: Any) -> Any:
        """Save the settings, the tokenizer and the parser."""
        saved = super()._save(directory, **options)
        self.parser.save(directory / PARSER_FILE)
        return saved

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | Path, **kwargs: Any) -> Self:  # type: ignore[override]
        """Load the processor of a standard checkpoint, by its Hub id or directory."""
        name = str(pretrained_model_name_or_path)
        hub_options = {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        settings_path, parser_path, *_ = find_files(
            name, [PROCESSOR_NAME, PARSER_FILE, *TOKENIZER_FILES], hub_options
        )
        with _translate_read_errors(PROCESSOR_NAME):
            saved = json.loads(Path(settings_path).read_bytes()) | kwargs
        with _translate_read_errors("tokenizer"):
            trusted = kwargs.get("trust_remote_code") or False
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=trusted, **hub_options)
        with _translate_read_errors(PARSER_FILE):
            parser = Parser.load(parser_path)
        return cls(tokenizer, parser, **{key: saved[key] for key in cls.settings if key in saved})


def find_files(checkpoint: str, names: Sequence[str], hub_options: Mapping[str, Any]) -> list[str]:
    """Return the paths of required files. Without a tokenizer's files, transformers creates an empty one."""
    return [str(cached_file(checkpoint, name, **hub_options)) for name in names]


@contextmanager
def _translate_read_errors(part: str) -> Iterator[None]:
    """Name the part that fails to load. Each library has its own errors for a damaged file."""
    try:
        yield
    except OSError:
        raise
    except Exception as error:
        raise ValueError(f"The checkpoint's {part} cannot be read: {error}") from error


def build_span_record(text: str, start: int, end: int) -> dict[str, Any]:
    """Return a span of ``text`` as plain data."""
    return {"term": text[start:end], "start": start, "end": end}


def decode_polarity(logits: np.ndarray) -> dict[str, Any]:
    """Return the polarity, confidence and scores from the mean of the softmax of ``logits`` [words, 3]."""
    exponentials = np.exp(logits - logits.max(-1, keepdims=True), dtype=np.float64)
    scores = dict(
        zip(POLARITIES, (exponentials / exponentials.sum(-1, keepdims=True)).mean(0).tolist(), strict=True)
    )
    polarity = max(scores, key=scores.__getitem__)
    return {"polarity": polarity, "confidence": scores[polarity], "scores": scores}
