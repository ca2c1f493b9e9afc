"""Find a benchmark file in ``ABSA_DATA_DIR``, or download it from the repository that publishes it."""

import csv
import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from huggingface_hub import constants

from absa_models.utils import write_atomically

SOURCES_FILE = Path(__file__).with_name("sources.tsv")
"""The files that can be downloaded as they are."""
REVIEW_SOURCES_FILE = Path(__file__).with_name("review_sources.tsv")
"""The upstream sources of the review files, which are cleaned samples and cannot be downloaded."""
REVIEW_FORMAT = 'UTF-8 JSON Lines, with one {"text": "...", "rating": 1 to 5 or null} object per review'

_GITHUB_URL = "https://raw.githubusercontent.com"
_MAX_BYTES = 50_000_000  # several times the largest file


def get_data_directory() -> Path | None:
    """Return the directory that ``ABSA_DATA_DIR`` names, if it is set."""
    return Path(directory).expanduser() if (directory := os.environ.get("ABSA_DATA_DIR")) else None


def get_benchmark_file(name: str) -> Path:
    """Return the path of a benchmark's file. A file that is listed as ``.gz`` may be uncompressed.

    Args:
        name: A ``file`` of `SOURCES_FILE` or `REVIEW_SOURCES_FILE`.

    Raises:
        OSError: The file is not in ``ABSA_DATA_DIR`` and cannot be downloaded.
    """
    uncompressed_name = name.removesuffix(".gz")
    if directory := get_data_directory():
        for path in (directory / name, directory / uncompressed_name):
            if path.is_file():
                return path
    if source := read_sources(REVIEW_SOURCES_FILE).get(name):
        raise FileNotFoundError(
            f"{uncompressed_name} is not in ABSA_DATA_DIR, and is not downloaded automatically. Its reviews "
            f"are in {source['path']!r} of https://github.com/{source['repository']} at commit "
            f"{source['commit']}. Save them under that name as {REVIEW_FORMAT}."
        )

    source = read_sources(SOURCES_FILE)[name]
    path = Path(constants.HF_ASSETS_CACHE, "absa-models", uncompressed_name)
    if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != source["sha256"]:
        content = _download_file(source)
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)
    return path


def read_sources(path: Path) -> dict[str, dict[str, str]]:
    """Return the rows of a table of sources, by file name."""
    with path.open(encoding="utf-8", newline="") as file:
        return {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}


def _download_file(source: dict[str, str]) -> bytes:
    base_url = (os.environ.get("ABSA_DATA_URL") or _GITHUB_URL).rstrip("/")
    url = f"{base_url}/{source['repository']}/{source['commit']}/{quote(source['path'])}"
    remedy = f"Save it as {source['file'].removesuffix('.gz')} in the directory that ABSA_DATA_DIR names."
    if constants.HF_HUB_OFFLINE:
        raise OSError(f"Cannot download {url}, since HF_HUB_OFFLINE is set. {remedy}")
    try:
        with urlopen(url, timeout=60) as response:
            content: bytes = response.read(_MAX_BYTES)
    except (OSError, HTTPException) as error:
        raise OSError(f"Cannot download {url} ({error}). {remedy}") from error
    if hashlib.sha256(content).hexdigest() != source["sha256"]:
        raise OSError(f"The content of {url} does not have the expected SHA-256 hash. {remedy}")
    return content
