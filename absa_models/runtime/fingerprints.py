"""Hashes of source code and weights, for cache keys and for detecting a changed model."""

import ast
from collections.abc import Hashable
from functools import cache
from hashlib import sha256
from pathlib import Path

import torch
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel

PACKAGE_DIRECTORY = Path(__file__).parents[1]
SAMPLE_SIZE = 256


@cache
def fingerprint_code(*patterns: str) -> str:
    """Hash the library's source files, ignoring comments, docstrings and formatting.

    Args:
        *patterns: Glob patterns relative to the package, such as ``"models/*.py"``.

    Raises:
        FileNotFoundError: A pattern matches no file.
    """
    digest = sha256()
    for pattern in patterns:
        if not (paths := sorted(PACKAGE_DIRECTORY.glob(pattern))):
            raise FileNotFoundError(f"No source file in {PACKAGE_DIRECTORY} matches {pattern!r}.")
        for path in paths:
            digest.update(_dump_syntax_tree(path.read_bytes()).encode())
    return digest.hexdigest()[:12]


def _dump_syntax_tree(source: bytes) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                statement
                for statement in node.body
                if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
            ]
    return ast.dump(tree)


def fingerprint_network(network: nn.Module, config: PreTrainedConfig) -> str:
    """Hash every weight of a network in memory, and its configuration."""
    digest = sha256(config.to_json_string().encode())
    for tensor in network.state_dict().values():
        digest.update(tensor.flatten().view(torch.uint8).numpy(force=True).data)
    return digest.hexdigest()


def compute_model_signature(model: PreTrainedModel) -> Hashable:
    """Return a value that changes when the model does, cheaply enough to compare before each batch.

    PyTorch's version counter records in-place updates, except those made through ``tensor.data``. For those,
    the signature includes at least `SAMPLE_SIZE` evenly spaced values of each tensor.
    """
    settings = {name: value for name, value in vars(model.config).items() if name != "encoder_config"}
    return repr(settings), tuple(map(_compute_tensor_signature, model.parameters()))


def _compute_tensor_signature(tensor: torch.Tensor) -> Hashable:
    stride = tensor.numel() // (2 * SAMPLE_SIZE) | 1  # odd, so that it does not stay in one column
    sample = tensor.detach().flatten()[::stride].float().numpy(force=True).tobytes()
    return tensor.data_ptr(), 0 if tensor.is_inference() else tensor._version, sample
