"""The word vectors of DHG's section 3.3, for the vocabulary of one of its sets, such as ``res15``."""

import ast

import numpy as np
import spacy
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from absa_models.errors import InputError

from ..corpora import get_benchmark_file

SETS = ("lap14", "res14", "res15")
GLOVE_SET = "res15"
PAD = "<pad>"  # row 0, which is all zeros


def build_word_tokenizer(name: str) -> PreTrainedTokenizerFast:
    """Return a tokenizer that maps a word to its row of `build_word_table`, or to the zero row."""
    backend = Tokenizer(models.WordLevel(_read_vocabulary(name), unk_token=PAD))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=backend, pad_token=PAD, unk_token=PAD)


def build_word_table(name: str, general: str | None = None) -> torch.Tensor:
    """Concatenate the vectors of the spaCy pipeline ``general``, or else GloVe, with the domain's."""
    domain = np.load(get_benchmark_file(f"imn_vectors/{name}/domain_embedding.npy"))
    if general:
        vocabulary = spacy.load(general).vocab
        if not vocabulary.vectors_length:
            raise InputError(f"{general} has no word vectors. Choose a pipeline such as en_core_web_lg.")
        table = np.zeros((len(domain), vocabulary.vectors_length))
        for word, row in _read_vocabulary(name).items():
            table[row] = vocabulary.get_vector(word) if row else 0
    elif name == GLOVE_SET:
        table = np.load(get_benchmark_file(f"imn_vectors/{name}/glove_embedding.npy"))
    else:
        raise InputError(f"Only {GLOVE_SET} comes with GloVe. Set general_vectors to a spaCy pipeline.")
    return torch.tensor(np.hstack([table, domain])).float()


def _read_vocabulary(name: str) -> dict[str, int]:
    if name not in SETS:
        raise InputError(f"The recipe's vectors must be one of {', '.join(SETS)}, not {name!r}.")
    return ast.literal_eval(get_benchmark_file(f"imn_vectors/{name}/word2id.txt").read_text(encoding="utf-8"))
