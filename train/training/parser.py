"""Train the small parser that is bundled with the models, on a larger pipeline's parses of reviews."""

import random
from collections.abc import Sequence
from pathlib import Path

from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from absa_models.models import PARSER_FILE, Parser, Word, find_sentences

from .. import corpora
from ..recipe import RECIPES_DIRECTORY

CORPORA = ["laptop14", "rest14", "mams", "acos", "dmaste/electronics", "dmaste/home", "oats/food", "clothing"]
DEV_SENTENCE_COUNT = 2000


def train_parser(teacher_name: str, output_directory: Path) -> None:
    """Write ``parser.msgpack``. The dev score that spaCy prints is agreement with the teacher."""
    teacher = Parser.load(teacher_name)
    sentences = []
    pool = corpora.training_pool(CORPORA, [])
    for text in (record["text"] for record in pool):
        words = teacher.split_words(text)
        sentences += [words[part.start : part.stop] for part in find_sentences(text, words)]
    sentences = list({tuple(word.form.lower() for word in words): words for words in sentences}.values())
    random.Random(0).shuffle(sentences)

    output_directory.mkdir(parents=True, exist_ok=True)
    paths = {split: output_directory / f"{split}.spacy" for split in ("train", "dev")}
    _write_parses(teacher, sentences[:DEV_SENTENCE_COUNT], paths["dev"])
    _write_parses(teacher, sentences[DEV_SENTENCE_COUNT:], paths["train"])
    overrides = {f"paths.{split}": str(path) for split, path in paths.items()}
    spacy_train(RECIPES_DIRECTORY / "parser.cfg", output_directory, overrides=overrides)
    Parser.load(output_directory / "model-best").save(output_directory / PARSER_FILE)


def _write_parses(teacher: Parser, sentences: Sequence[Sequence[Word]], path: Path) -> None:
    """Write the teacher's parses of the original words, in lower case and without relation labels."""
    vocab, docs = Vocab(), DocBin(attrs=["ORTH", "HEAD", "DEP"])
    for words, heads in zip(sentences, teacher.predict_heads(sentences), strict=True):
        relations = ["ROOT" if head == index else "dep" for index, head in enumerate(heads)]
        docs.add(Doc(vocab, words=[word.form.lower() for word in words], heads=heads, deps=relations))
    docs.to_disk(path)
