"""Hugging Face Hub helpers."""

from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id


def is_hub_id(name: str) -> bool:
    """Whether ``name`` is a valid ``owner/name`` repository id. Checks neither the Hub nor the disk."""
    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return "/" in name
