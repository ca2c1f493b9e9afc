"""The demo on tiny models, for the API tests and the browser tests."""

import re
import shutil
from contextlib import contextmanager

import pytest

from absa_app.model_registry import ModelRegistry
from absa_app.ui import start_server
from absa_models import Analysis, Aspect, AspectAnalyzer
from absa_models.checkpoints import loading, packing
from absa_models.inference import ANALYZER_CLASSES
from absa_models.results import Opinion

CATEGORIES = {"battery life": "battery and power", "crew": "staff and service", "wifi": "connectivity"}
CATEGORIES |= dict.fromkeys(["food", "soup"], "food") | dict.fromkeys(["room", "pool"], "room")
OPINIONS = {"great": "positive", "wonderful": "positive", "awful": "negative", "fine": "neutral"}
OPINIONS["Please add"] = "negative"
IMPLICIT_PHRASE = "five hours late"


def build_mention(text, term, polarity, *, start=0, opinions=None, **fields):
    """Return an `Aspect` for the first ``term`` from ``start``. ``opinions`` maps words to polarities."""
    start = text.index(term, start)
    sentence_start = text.rfind(".", 0, start) + 1
    spans = [
        Opinion(word, offset := text.index(word, sentence_start), offset + len(word), word_polarity)
        for word, word_polarity in (opinions or {}).items()
    ]
    scores = dict.fromkeys(["positive", "negative", "neutral"], 0.05) | {polarity: 0.9}
    return Aspect(term, start, start + len(term), polarity, 0.9, scores, spans, **fields)


def predict_by_keywords(text):
    """Pair each key of `CATEGORIES` with the `OPINIONS` of its sentence."""
    aspects = []
    for sentence in re.finditer(r"[^.]+", text):
        opinions = {word: polarity for word, polarity in OPINIONS.items() if word in sentence[0]}
        for term in re.finditer("|".join(CATEGORIES), sentence[0]):
            polarity = next(iter(opinions.values()), "neutral")
            fields = {"category": CATEGORIES[term[0]], "is_request": "Please add" in opinions}
            start = sentence.start() + term.start()
            aspects.append(build_mention(text, term[0], polarity, start=start, opinions=opinions, **fields))
    fields = {"category": "delays and cancellations", "is_implicit": True}
    implicit = [build_mention(text, IMPLICIT_PHRASE, "negative", **fields)] if IMPLICIT_PHRASE in text else []
    return Analysis(text, aspects, implicit, "en")


class KeywordAnalyzer(AspectAnalyzer):
    """A tiny model's graphs with the mentions of `predict_by_keywords`, so that tests know what to expect."""

    def pipe(self, texts, **options):
        return map(predict_by_keywords, texts)

    def explain(self, text):
        explanation = super().explain(text)
        if not self.supports_language(explanation["language"]):
            return explanation
        return explanation | predict_by_keywords(text).to_dict()


@contextmanager
def replace_bundled_models(build_model, encoder_directory, directory):
    """Make "dhg-other", a tiny packed DHG with three iterations, the only bundled model."""
    encoder = {"name": str(encoder_directory), "revision": "main"}
    parts = build_model("dhg", hidden_size=12, iterations=3)
    packing.pack_checkpoint(*parts, directory / "dhg-other", encoder=encoder, bits=1)
    shutil.copy(loading.BUNDLED_PARSER_PATH, directory)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "PRETRAINED_DIRECTORY", directory)
        yield


@contextmanager
def load_registry(dhg_directory, hig2cn_directory, dhg_class=AspectAnalyzer):
    """Yield a `ModelRegistry` whose models run in PyTorch, which saves an ONNX export for each."""
    with pytest.MonkeyPatch.context() as patch:
        for model_type, base in (ANALYZER_CLASSES | {"dhg": dhg_class}).items():
            subclass = type(base.__name__, (base,), {"speed_up": lambda self, threads=None: self.to("cpu")})
            patch.setitem(ANALYZER_CLASSES, model_type, subclass)
        yield ModelRegistry(dhg=str(dhg_directory), hig2cn=str(hig2cn_directory))


@contextmanager
def run_server(models, upload_directory):
    """Serve the demo on loopback, and yield its `gr.Blocks`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(upload_directory))
        page = start_server(models, server_name="127.0.0.1", quiet=True)
        try:
            yield page
        finally:
            page.close(verbose=False)
