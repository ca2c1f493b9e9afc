"""Sentence embeddings, by which a report compares meanings."""

from collections.abc import Callable, Sequence
from functools import cache
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

ENCODER_NAME = "sentence-transformers/all-MiniLM-L6-v2"  # dhg-small downloads the same files
ENCODER_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
DIMENSION = 384
_MAX_TOKENS = 64
_BATCH_SIZE = 256
_MAX_CACHED_TEXTS = 50_000  # 77 MB

_vectors: dict[str, Vectors] = {}
_lock = Lock()


@cache
def load_theme_encoder() -> tuple[Any, Any]:
    """Return the tokenizer and the model that compare meanings. They load once per process, on the CPU.

    Raises:
        ModelLoadError: The files are not cached and cannot be downloaded.
    """
    from transformers import AutoModel

    from ...checkpoints import translate_load_errors
    from ...models.hub_mixin import load_tokenizer

    with translate_load_errors(ENCODER_NAME):
        tokenizer = load_tokenizer(ENCODER_NAME, revision=ENCODER_REVISION)
        model = AutoModel.from_pretrained(ENCODER_NAME, revision=ENCODER_REVISION, use_safetensors=True)
    return tokenizer, model


def embed_texts(texts: Sequence[str]) -> Vectors:
    """Return a unit vector for each text, or zeros if the encoder's vocabulary does not cover the text."""
    with _lock:  # the demo builds reports in several threads
        if len(_vectors) > _MAX_CACHED_TEXTS:
            _vectors.clear()
        missing = sorted({text for text in texts if text not in _vectors}, key=lambda text: (len(text), text))
        for start in range(0, len(missing), _BATCH_SIZE):
            batch = missing[start : start + _BATCH_SIZE]
            _vectors.update(zip(batch, _encode_batch(batch), strict=True))
        return np.array([_vectors[text] for text in texts], np.float32).reshape(len(texts), DIMENSION)


def embed_tokens(texts: Sequence[str]) -> Vectors:
    """Return the unit-length sum of each text's input token embeddings, or zeros for an empty text.

    This skips the encoder's layers, so it is fast enough for every opinion of a large file. The vectors are
    not comparable with those of `embed_texts`.
    """
    tokenizer, model = load_theme_encoder()
    table = model.get_input_embeddings().weight.detach().numpy()
    vectors = np.zeros((len(texts), DIMENSION), np.float32)
    if texts:
        with _lock:
            encoding = _tokenize(texts, add_special_tokens=False)
        for index, token_ids in enumerate(encoding["input_ids"]):
            vectors[index] = table[[each for each in token_ids if each != tokenizer.unk_token_id]].sum(axis=0)
    return normalize_rows(vectors)


def embed_as_zeros(texts: Sequence[str]) -> Vectors:
    """Replace `embed_texts` when the encoder is unavailable: no text is similar to another."""
    return np.zeros((len(texts), DIMENSION), np.float32)


def normalize_rows(vectors: Vectors) -> Vectors:
    """Scale each nonzero row to unit length."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)


def _encode_batch(texts: list[str]) -> Vectors:
    import torch

    tokenizer, model = load_theme_encoder()
    inputs = _tokenize(texts, padding=True, return_tensors="pt")
    with torch.inference_mode():
        states = model(**inputs).last_hidden_state
    is_covered = (inputs["input_ids"] != tokenizer.unk_token_id).all(dim=1, keepdim=True)
    return normalize_rows(((states * inputs["attention_mask"][..., None]).sum(dim=1) * is_covered).numpy())


def _tokenize(texts: Sequence[str], **options: Any) -> Any:
    encodable = [text.encode(errors="replace").decode() for text in texts]  # without lone surrogates
    return load_theme_encoder()[0](encodable, truncation=True, max_length=_MAX_TOKENS, **options)
